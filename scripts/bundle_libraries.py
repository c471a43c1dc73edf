"""Puts the system's libraries and fonts into an unpacked wheel, each with its license: bundle_libraries.py FOLDER

auditwheel would leave out GLib and X11's libraries, which FFmpeg needs and a server may lack.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

# Every system has these, and a process must have only one of each.
OF_THE_SYSTEM = re.compile(r"(ld-linux|lib(c|m|mvec|dl|rt|pthread|resolv|gcc_s|stdc\+\+)\.so)")
FONTS = (
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/usr/share/fonts/truetype/droid/DroidSansFallbackFull.ttf",
    "/usr/share/fonts/opentype/unifont/unifont.otf",
)
NOTICE = """This wheel holds the libraries and fonts below, as {system} built them, but for their search paths.
Among them are FFmpeg, x264 and x265 under the GNU General Public License. So whoever passes this wheel on does so under
version 3 of that license, and must offer the source of all its parts. `apt-get source PACKAGE=VERSION` gets these.
MxBase's own source remains under the Apache License 2.0. Each package's terms are in the folder of its name.

"""


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def needed_by(binaries: list[Path], package: Path) -> dict[str, Path]:
    """By the name that the loader asks for."""
    listing = output("ldd", *binaries)
    if missing := re.findall(r"(\S+) => not found", listing):
        raise SystemExit(f"cannot find {', '.join(sorted(set(missing)))}")
    found = {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (/.*) \(0x", listing)}
    return {name: path for name, path in found.items() if not OF_THE_SYSTEM.match(name) and package not in path.parents}


def owner_of(path: Path) -> str:
    # dpkg knows some files only by their place from before /lib was merged into /usr.
    places = [str(path), str(path).removeprefix("/usr")]
    listing = subprocess.run(["dpkg-query", "--search", *places], capture_output=True, text=True).stdout
    if not listing:
        raise SystemExit(f"{path} belongs to no package, so its license is not known")
    return listing.split(":")[0]


def write_licenses(files: list[Path], folder: Path) -> None:
    owners = sorted({owner_of(path) for path in files})
    for owner in owners:
        (folder / owner).mkdir(parents=True)
        shutil.copyfile(f"/usr/share/doc/{owner}/copyright", folder / owner / "copyright")
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    sources = output("dpkg-query", "--show", "--showformat=${source:Package}=${source:Version} (${Package})\n", *owners)
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    (folder / "README").write_text(NOTICE.format(system=system) + sources)


def replace_in(path: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.MULTILINE)
    if count != 1:
        raise SystemExit(f"{path} has no line like {pattern}")
    path.write_text(text)


def main() -> None:
    wheel = Path(sys.argv[1]).resolve()
    package, (about,) = wheel / "mxbase", wheel.glob("*.dist-info")
    private, fonts = package / "lib/mxbase", package / "share/mxbase/fonts"
    own = [package / "bin/mxpipe", *package.glob("*.so"), *package.glob("lib/*.so*"), private / "opencv_codecs.so"]
    libraries = needed_by(own, package)
    for name, path in libraries.items():
        shutil.copyfile(path, private / name)
        output("patchelf", "--set-rpath", "$ORIGIN", private / name)
    for binary in own:
        folders = (f"$ORIGIN/{os.path.relpath(folder, binary.parent)}" for folder in (private.parent, private))
        output("patchelf", "--set-rpath", ":".join(folders), binary)
    if strays := needed_by(own, package):
        raise SystemExit(f"these still come from the system: {', '.join(strays)}")
    fonts.mkdir()
    for font in FONTS:
        shutil.copy(font, fonts)
    write_licenses([*libraries.values(), *map(Path, FONTS)], about / "licenses/bundled")
    replace_in(about / "METADATA", r"^Version: .*", r"\g<0>\nLicense-Expression: GPL-3.0-only")
    replace_in(about / "WHEEL", r"-linux_", f"-manylinux_{platform.libc_ver()[1].replace('.', '_')}_")


if __name__ == "__main__":
    main()
