# The manual's site. `make docs` gathers its pages and a copy of this file in build/manual, and
# Zensical builds them there. A broken link or anchor fails the build.
site_name: shapegrep
site_description: grep for time series
use_directory_urls: false

validation:
  invalid_links: true
  invalid_link_anchors: true

theme:
  font: false # The site loads nothing from other hosts.
  features:
    - navigation.footer
    - navigation.tabs
    - search.highlight
extra_css:
  - _site/style.css

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../src]
          options:
            extensions: [../../docs/_site/live_docstrings.py]
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
            heading_level: 1
            inherited_members: true
            line_length: 2000 # A long signature is wrapped, and not given a line for each option.
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false

nav:
  - Getting started:
      - What shapegrep is: index.md
      - install.md
      - tutorial.md
      - concepts.md
      - Coming from:
          - stumpy: coming-from/stumpy.md
          - dtaidistance or fastdtw: coming-from/dtaidistance.md
          - TSPatternQuery: coming-from/tspatternquery.md
      - The example data: example-data.md
  - Guides:
      - guides/prices.md
      - guides/sensors.md
      - guides/labelling.md
      - guides/batches.md
  - User guide:
      - Asking:
          - searching.md
          - catalogue.md
          - rules.md
          - learning.md
          - correcting.md
          - sequences.md
          - discovery.md
          - explorer.md
      - Using the answer:
          - results.md
          - meaning.md
      - More data, and live data:
          - scale.md
          - watching.md
      - Reading data:
          - data.md
          - folders.md
          - databases.md
          - instruments.md
          - exports.md
      - Other methods:
          - methods.md
          - dtw.md
          - tspatternquery.md
      - command-line.md
  # docs/_site/reference.py adds a page for each public name and each command.
  - Reference:
      - reference.md
  - About:
      - performance.md
      - how-it-works.md
      - contributing.md
      - CHANGELOG.md
