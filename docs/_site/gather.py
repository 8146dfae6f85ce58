"""Gathers the manual's site in build/manual, for Zensical to build. `make docs` does both.

The site is docs/, with the README and the other pages from outside it, and with the generated
reference. Links are written for the repository, where docs/ is a folder. On the site it is the
root, so the links that cross its border are rewritten.
"""

import posixpath
import re
import shutil
from pathlib import Path

import reference
import yaml

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "manual"
PAGES = BUILD / "docs"
# Each file's path in the repository gives its address on the site.
OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "CHANGELOG.md",
    "examples/README.md": "example-data.md",
    "LICENSE": "LICENSE.txt",
    "CITATION.cff": "CITATION.cff",
}
# This matches the path of a link that stays within the project, without its anchor.
_LINK_PATH = re.compile(r"(?<=\]\()[^)#:\s]+(?=[)#])")


def address_of(source):
    return OUTSIDE.get(source, source.removeprefix("docs/"))


def with_site_links(text, source):
    """A page's text, with each link leading to its target's address on the site."""

    def rewritten(link):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[0]))
        folder = posixpath.dirname(address_of(source)) or "."
        return posixpath.relpath(address_of(target), folder)

    return _LINK_PATH.sub(rewritten, text)


def write(address, text):
    path = PAGES / address
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def gather_written_pages():
    shutil.copytree(ROOT / "docs", PAGES, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    inside = [path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")]
    for source in [*inside, *OUTSIDE]:
        text = (ROOT / source).read_text("utf-8")
        write(address_of(source), with_site_links(text, source))


def gather_reference():
    """Write the reference's pages, and return their entries in the navigation."""
    index = (PAGES / "reference.md").read_text("utf-8")
    navigation = []
    for section, pages in reference.pages_by_section().items():
        navigation.append({section: [{page.title: page.address} for page in pages]})
        for page in pages:
            write(page.address, page.text)
            # These names cannot be links in the repository, which lacks the generated pages.
            index = index.replace(f"`{page.title}`", f"[`{page.title}`]({page.address})")
    write("reference.md", index)
    return navigation


def main():
    shutil.rmtree(BUILD, ignore_errors=True)
    gather_written_pages()
    config = yaml.safe_load((ROOT / "mkdocs.yml").read_text("utf-8"))
    [entries] = [tab["Reference"] for tab in config["nav"] if "Reference" in tab]
    entries += gather_reference()
    (BUILD / "mkdocs.yml").write_text(yaml.safe_dump(config, sort_keys=False), "utf-8")


if __name__ == "__main__":
    main()
