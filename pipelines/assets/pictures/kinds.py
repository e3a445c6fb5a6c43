"""Recognising pictures by their suffixes, and saying why one cannot be read."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from PIL import Image

SCREEN_SUFFIX = ".screen.bin"

_CAMERA_RAW = (
    "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
)
_UNREADABLE = {
    "camera raw": _CAMERA_RAW,
    "JPEG XL": "jxl",
    "JPEG XR": "jxr wdp hdp",
    "OpenEXR": "exr",
    "Radiance HDR": "hdr rgbe",
    "SVG": "svg svgz",
    "PDF": "pdf",
    "PostScript": "ai eps ps",
    "vector drawing": "cdr emf odg wmf",
    "layered editor": "afphoto ase aseprite clip kra ora pdn procreate psb pspimage xcf",
    "compressed texture": "astc basis ktx ktx2 pvr",
    "video": "3gp avi m4v mkv mov mp4 mpeg mpg webm",
    "such": "ani bpg cin dcm djvu dpx ff flif iff ilbm jbg jbig jls jng lbm miff mng pct pict wbmp xwd",
}
_KINDS = {f".{suffix}": kind for kind, suffixes in _UNREADABLE.items() for suffix in suffixes.split()}
_NOT_PICTURES = "BUFR", "GRIB", "HDF5", "PALM"  # Pillow knows them, but cannot decode them
_COMMON_SIGNATURES = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei[cx]|mif1|avi[fs])"
_BEYOND_PILLOW = {".heic", ".heics", ".heif", ".heifs", ".hif", ".pam"}


def is_screen(path: Path) -> bool:
    return path.name.lower().endswith(SCREEN_SUFFIX)


def is_camera_raw(path: Path) -> bool:
    return _KINDS.get(path.suffix.lower()) == "camera raw"


def is_readable(path: Path) -> bool:
    return is_screen(path) or path.suffix.lower() in _readable_suffixes()


def why_unreadable(path: Path) -> str | None:
    """Returns advice for a kind of picture that has no decoder here, and None for any other file."""
    kind = _KINDS.get(path.suffix.lower())
    if kind == "Radiance HDR":
        return "vecfix reads Radiance HDR only as a scene's sky; export it as PNG"
    return kind and f"vecfix does not read {kind} files; export it as {'GIF' if kind == 'video' else 'PNG'}"


def why_passed_over(path: Path) -> str | None:
    """Returns the warning for a file with no readable suffix, or None if it does not look like a picture."""
    if reason := why_unreadable(path):
        return reason
    if path.is_file():
        with suppress(OSError), path.open("rb") as file:
            if re.match(_COMMON_SIGNATURES, file.read(12), re.DOTALL):
                return "it looks like a picture, but its suffix is not a picture's; rename it, or give its path"
    return None


@cache
def _readable_suffixes() -> set[str]:
    known = {suffix for suffix, kind in Image.registered_extensions().items() if kind not in _NOT_PICTURES}
    return (known | _BEYOND_PILLOW) - _KINDS.keys()
