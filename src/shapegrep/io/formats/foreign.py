"""Names the formats that shapegrep does not read, and tells how to hand their data over.

No text file may be taken for one of them. So a signature is never a few letters alone: it goes on
into bytes that text does not hold, or into markup that no table starts with.
"""

import re
from pathlib import Path
from typing import NamedTuple

from ...support.errors import ShapegrepError
from .unpack import first_bytes, is_scratch_file

# The signatures are sought in this many first bytes.
_START_BYTES = 4096
# A NumPy archive is a zip file, whose first member has its name after a header of 30 bytes.
NPZ_SIGNATURE = rb"PK\x03\x04[\0-\xff]{26}[^\0]+\.npy"


class _Format(NamedTuple):
    """A format that can be recognised.

    Attributes:
        name: What the file is, as in "it is a pickle".
        signature: A verbose pattern of its first bytes, in which a dot matches any byte.
        packages: What pip must install for the `code`.
        code: A line of Python in which FILE stands for the file's name. A few formats have none.
        advice: What to do with that line.
    """

    name: str
    signature: bytes
    packages: str
    code: str
    advice: str = "pass it to shapegrep.search from Python"


_UNPACK = "unpack it first"
_SOUND = "import soundfile; data, rate = soundfile.read(FILE)"
_PICTURE = (
    # The darkest pixel of each column of pixels lies on the curve, if that is all there is.
    "import numpy, PIL.Image; "
    "data = numpy.asarray(PIL.Image.open(FILE).convert('L'))[::-1].argmin(axis=0)"
)
_TRACE = "if it shows just one dark curve, trace that and pass it to shapegrep.search from Python"
# An XML declaration, comments and white space may come before the root of some markup.
_PROLOG = rb"(?: \xef\xbb\xbf )? \s* (?: <\? [^>]* > \s* | <!-- [^>]* > \s* )*"

_FORMATS = (
    # These are the tables of other programs.
    _Format(
        "a pickle",
        rb"\x80 (?: [\x04\x05] \x95 | [\x02-\x05] [](}c] )",
        "pandas",
        "import pandas; data = pandas.read_pickle(FILE)",
        "loading it can run code, so only if you trust it, pass it to shapegrep.search from Python",
    ),
    _Format(
        "R data",
        rb"(?: RDX[23] \n )? X \n \0\0\0 [\x02\x03] | RDA[23] \n A \n [23] \n",
        "pyreadr",
        "import pyreadr; data, *others = pyreadr.read_r(FILE).values()",
    ),
    _Format(
        "a SAS data set",
        rb"\0{12} \xc2\xea\x81\x60 \xb3\x14\x11\xcf",
        "pandas",
        "import pandas; data = pandas.read_sas(FILE, format='sas7bdat', encoding='infer')",
    ),
    _Format(
        "a SAS transport file",
        rb"HEADER\ RECORD \*{7} LIB(?: RARY | V8\ \  ) \ HEADER\ RECORD !{7}",
        "pandas pyreadstat",
        "import pyreadstat; data, about = pyreadstat.read_xport(FILE)",
    ),
    _Format(
        "a Stata data set",
        rb"<stata_dta><header> | [\x71-\x73] [\x01\x02] \x01 \0",
        "pandas",
        "import pandas; data = pandas.read_stata(FILE)",
    ),
    _Format(
        "an SPSS data set",
        rb"\$FL[23] .{60} (?: [\x02\x03] \0\0\0 | \0\0\0 [\x02\x03] )",
        "pandas pyreadstat",
        "import pandas; data = pandas.read_spss(FILE)",
    ),
    _Format(
        "an ORC table",
        rb"ORC .{0,8} [\0-\x08] .{0,40} [\0-\x08]",
        "pyarrow",
        "import pyarrow.orc; data = pyarrow.orc.read_table(FILE)",
    ),
    _Format(
        "an Avro table",
        rb"Obj \x01 .* avro\.",
        "fastavro",
        "import fastavro, polars; data = polars.DataFrame(list(fastavro.reader(open(FILE, 'rb'))))",
    ),
    _Format(
        "a NumPy archive (npz)",
        NPZ_SIGNATURE,
        "",
        "import numpy; data, *others = numpy.load(FILE).values()",
    ),
    # These are the recordings of instruments.
    _Format(
        "MP3 sound",
        rb"ID3 [\x02-\x04] \0 | \xff [\xe2\xe3\xf2\xf3\xfa\xfb] .{0,40} \0",
        "soundfile",
        _SOUND,
    ),
    _Format("Ogg sound", rb"OggS \0 \x02", "soundfile", _SOUND),
    _Format("AIFF sound", rb"FORM [\0-\x08] ... AIF[FC]", "soundfile", _SOUND),
    _Format(
        "a FITS file",
        rb"SIMPLE\ \ = \ {20} T [^\n]{50} BITPIX",
        "astropy pandas",
        "import astropy.table; data = astropy.table.Table.read(FILE, format='fits').to_pandas()",
    ),
    _Format(
        "a GRIB file",
        rb"GRIB .{3} [\x01\x02] \0",
        "xarray cfgrib eccodes",
        "import xarray; "
        "data = xarray.open_dataset(FILE, engine='cfgrib').to_dataframe().reset_index()",
    ),
    _Format(
        "a miniSEED recording",
        # The station's codes are followed by the year, and by the day of the year.
        rb"[\d\ ]{6} [DRQM] [\ \0] [\w\ -]{12}"
        rb"(?: [\x07\x08] . [\0\x01] | . [\x07\x08] . [\0\x01] )",
        "obspy",
        "import obspy; data = obspy.read(FILE)[0].data",
    ),
    _Format(
        "an MDF recording",
        rb"(?: MDF\ {5} | UnFinMF\  ) \d\.\d .{0,50} \0",
        "asammdf",
        "import asammdf; data = asammdf.MDF(FILE).to_dataframe()",
    ),
    _Format(
        "a FIT activity",
        rb"[\x0c\x0e] .{6} [\0-\x08] \.FIT",
        "fitparse",
        "import fitparse, polars; data = polars.DataFrame("
        "[record.get_values() for record in fitparse.FitFile(FILE).get_messages('record')], "
        "infer_schema_length=None)",
    ),
    _Format(
        "a DICOM file",
        rb".{128} DICM \x02 \0",
        "pydicom",
        "import pydicom; data = pydicom.dcmread(FILE).waveform_array(0)[:, 0]",
        "if it holds a waveform, pass that to shapegrep.search from Python",
    ),
    # These are documents and pictures.
    _Format(
        "a PDF document",
        rb"%PDF-\d\.\d \s+ (?: % [^\n]* [\x80-\xff] | .{0,200} \d\ 0\ obj )",
        "pdfplumber pandas",
        "import pandas, pdfplumber; names, *rows = pdfplumber.open(FILE).pages[0].extract_table(); "
        "data = pandas.DataFrame(rows, columns=names)",
        "if it holds a table, pass that to shapegrep.search from Python",
    ),
    _Format(
        "an HTML page",
        _PROLOG
        # A page that only wraps column text in <pre> is read as that text.
        + rb"""(?! .* <(?i:pre)\b )
               (?i: <!doctype\ html
                  | <html [^>]* > \s* < (?: head | body | meta | table | !-- ) \b
                  | <table [^>]* > \s* < (?: tr | thead | tbody | caption | colgroup ) \b )""",
        "pandas lxml",
        "import pandas; data = pandas.read_html(FILE)[0]",
        "if it holds a table, pass that to shapegrep.search from Python",
    ),
    _Format(
        "a spreadsheet in Excel 2003's XML",
        _PROLOG + rb"<Workbook \s [^>]* urn:schemas-microsoft-com:office:spreadsheet",
        "",
        "",
        "save it as xlsx",
    ),
    _Format(
        "an SVG image",
        _PROLOG + rb"(?: <!DOCTYPE\ svg | <svg \s [^>]* xmlns )",
        "",
        "",
        "export the numbers that it was drawn from",
    ),
    _Format("a PNG image", rb"\x89PNG \r\n", "pillow", _PICTURE, _TRACE),
    _Format("a JPEG image", rb"\xff\xd8\xff", "pillow", _PICTURE, _TRACE),
    _Format("a GIF image", rb"GIF8[79]a .{0,7} [\0-\x08]", "pillow", _PICTURE, _TRACE),
    _Format("a TIFF image", rb"II \* \0 | MM \0 \*", "pillow", _PICTURE, _TRACE),
    _Format("a BMP image", rb"BM .{4} \0{4} .. \0\0", "pillow", _PICTURE, _TRACE),
    _Format("a WebP image", rb"RIFF ... [\0-\x08] WEBP", "pillow", _PICTURE, _TRACE),
    # These hold other files.
    _Format(
        "packed by zstd",
        rb"\x28\xb5\x2f\xfd",
        "zstandard",
        "import shutil, zstandard; "
        "shutil.copyfileobj(zstandard.open(FILE), open('unpacked', 'xb'))",
        _UNPACK,
    ),
    _Format(
        "packed by LZ4",
        rb"\x04\x22\x4d\x18",
        "lz4",
        "import shutil, lz4.frame; "
        "shutil.copyfileobj(lz4.frame.open(FILE), open('unpacked', 'xb'))",
        _UNPACK,
    ),
    _Format(
        "a 7z archive",
        rb"7z \xbc\xaf\x27\x1c",
        "py7zr",
        "import py7zr; py7zr.SevenZipFile(FILE).extractall('unpacked')",
        _UNPACK,
    ),
    _Format(
        "a tar archive",
        rb".{257} ustar (?: \0 00 | \ \ \0 )",
        "",
        "import tarfile; tarfile.open(FILE).extractall('unpacked', filter='data')",
        _UNPACK,
    ),
)


def is_foreign(start: bytes) -> bool:
    """Tell whether a file's first bytes are those of a format that `foreign_error` can name."""
    return _format_with(start) is not None


def foreign_error(file: Path) -> ShapegrepError:
    """The error for a file that `is_foreign`. It ends with a line of Python that reads the file."""
    found = _format_with(first_bytes(file, _START_BYTES))
    assert found is not None
    message = f"it is {found.name}, which shapegrep does not read; {found.advice}"
    if not found.code:
        return ShapegrepError(message)

    # The copy of a packed or piped file is gone by the time that the user reads the error.
    is_copy = is_scratch_file(file)
    code = found.code.replace("FILE", "path" if is_copy else _literal(str(file)))
    needs = [f"pip install {found.packages}"] if found.packages else []
    if is_copy:
        needs.append("set path to a file that holds it")
    remark = f" ({'; '.join(needs)})" if needs else ""
    return ShapegrepError(f"{message}{remark}: {code}")


def _format_with(start: bytes) -> _Format | None:
    for candidate in _FORMATS:
        if re.match(candidate.signature, start, re.VERBOSE | re.DOTALL):
            return candidate
    return None


def _literal(text: str) -> str:
    """Write text as Python does. A backtick is escaped too, since in a message it marks options."""
    return repr(text).replace("`", r"\x60")
