"""The tarball, and an install from a clone, with their build trees deleted. tests/installs has the rest."""

import os
import platform
import re
import shutil
import subprocess
import sys

import pytest

from harness import ROOT, need, need_that
from installed import Installed, Site, check_main_job, folder_for_all, output
from launching import MPICH_5
from stand_in import StandIns

# Each fixture is a whole build, which takes every core and should happen once.
pytestmark = pytest.mark.alone

TOOLS = (ROOT / ".deps/package").resolve()
TRIPLET = f"{platform.machine()}-conda-linux-gnu"
GLIBC = r"(lib(c|m|dl|rt|pthread)|ld-linux[-\w]*)\.so\.\d"

# Makes a root of the sysroot ($1) in an empty folder ($2), with two more folders where they are now.
ENTER_SYSROOT = """
    mount -t tmpfs none "$2"
    for name in lib64 usr etc; do mkdir "$2/$name"; mount --bind "$1/$name" "$2/$name"; done
    ln -s lib64 "$2/lib"
    for path in /proc /sys /dev "$3" "$4" "$5"; do mkdir -p "$2$path"; mount --rbind "$path" "$2$path"; done
    root=$2; shift 5; exec unshare --root="$root" --wd="$PWD" "$@"
"""


@pytest.fixture(scope="module")
def prefix():
    """The tarball, unpacked where a name is awkward and nobody may write."""
    need_that(TOOLS.exists(), "scripts/install package has not been run")
    with folder_for_all() as home:
        environment = os.environ | {"SONDE_TEST_BUILD": str(home / "build")}
        tarball = output(ROOT / "scripts/package", env=environment).splitlines()[-1]
        output("tar", "-xf", tarball, "-C", home)
        shutil.rmtree(home / "build")
        (unpacked,) = home.iterdir()
        moved = unpacked.rename(home / "my tools: $5, é")
        output("chmod", "-R", "a-w", moved)
        yield moved
        output("chmod", "-R", "u+w", moved)


def elf_files(prefix):
    files = (path for path in prefix.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if path.read_bytes().startswith(b"\x7fELF")]


def test_every_binary_needs_only_glibc_2_28_and_its_neighbours(prefix):
    files = elf_files(prefix)
    names = {path.name for path in files}
    assert names >= {"sonde", "libsonde.so.0", *(f"libsonde-{part}.so" for part in ("agent", "mpi", "cuda"))}
    for path in files:
        dynamic = output("readelf", "-dVW", path)
        for needed in re.findall(r"\(NEEDED\).*\[(.*)]", dynamic):
            assert re.fullmatch(GLIBC, needed) or os.path.basename(needed) in names, path
        for version in re.findall(r"Name: GLIBC_(\S+)", dynamic.partition("Version needs section")[2]):
            assert [int(part) for part in version.split(".")] <= [2, 28], path
        assert all(re.fullmatch(r"\$ORIGIN/\.*", part) for part in re.findall(r"PATH\).*\[(.*)]", dynamic)), (
            path
        )
        for trace in (ROOT, TOOLS, prefix.parent):
            assert os.fsencode(f"{trace}/") not in path.read_bytes(), path


def test_the_main_job_as_an_ordinary_user(prefix, open_folder):
    check_main_job(open_folder, prefix, Site())


def test_the_main_job_on_glibc_2_28(prefix, open_folder, tmp_path):
    need(f"{MPICH_5}/bin/mpirun")
    mpich = MPICH_5.resolve()
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    need_that(
        subprocess.run([*unshare, "true"], check=False).returncode == 0, "namespaces cannot be made here"
    )
    folders = [TOOLS / TRIPLET / "sysroot", tmp_path, open_folder, prefix.parent, mpich]
    cc = f"{TOOLS}/bin/{TRIPLET}-gcc"
    site = Site(
        entry=(*unshare, "sh", "-ec", ENTER_SYSROOT, "sh", *folders),
        cc=(cc,),
        mpicc=(cc, f"-I{mpich}/include", f"-L{mpich}/lib", f"-Wl,-rpath,{mpich}/lib", "-lmpi"),
        mpirun=f"{mpich}/bin/mpirun",
        python=f"{mpich}/bin/python",
    )
    sonde = check_main_job(open_folder, prefix, site)
    asked = sonde.profile(site.python, "-c", "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))")
    assert asked.stdout == "glibc 2.28\n"


def test_it_traces_a_gpu(prefix, open_folder):
    stand_ins = StandIns(open_folder)
    sonde = Installed(open_folder, prefix, Site(), **stand_ins.environment(open_folder))
    assert sonde.profile(stand_ins.job, "basics").json["gpu"]["operations"] == 113


def test_it_has_the_manual_and_its_examples(prefix):
    for folder in ("docs", "examples"):
        output(
            "diff", "--recursive", "--exclude=__pycache__", ROOT / folder, prefix / "share/doc/sonde" / folder
        )


def test_it_carries_licences_and_says_where_the_source_is(prefix):
    documents = prefix / "share/doc/sonde"
    notice = (documents / "NOTICE").read_text()
    phrases = {
        "elfutils": ["GNU LESSER GENERAL PUBLIC LICENSE Version 3", "GNU GENERAL PUBLIC LICENSE Version 3"],
        "libiberty": ["GNU LESSER GENERAL PUBLIC LICENSE Version 3", "GNU GENERAL PUBLIC LICENSE Version 2"],
        "capstone": ["COSEINC", "University of Illinois/NCSA"],
        "jansson": ["Petri Lehtinen"],
        "zstd": ["Zstandard"],
        "zlib": ["Mark Adler"],
    }
    for name, wanted in phrases.items():
        files = (documents / "licenses" / name).rglob("*")
        text = " ".join(
            word for path in files if path.is_file() for word in path.read_text("latin-1").split()
        )
        assert f"\n{name}, from" in notice
        assert all(phrase in text for phrase in wanted), name
    assert len(re.findall(r"Source:\s+https://\S+\d/", notice)) == 2


def test_its_source_can_be_linked_with_another_elfutils(prefix, tmp_path):
    output("tar", "-xf", prefix / "share/doc/sonde/source.tar.gz", cwd=tmp_path)
    source, mine = tmp_path / "sonde", shutil.copy(TOOLS / "lib/libdw.a", tmp_path / "libmine.a")
    (source / ".deps").symlink_to(ROOT / ".deps")
    output("cmake", "-B", "build", "-DBUILD_TESTING=OFF", f"-Ddw_LIBRARY={mine}", cwd=source)
    assert str(mine) in (source / "build/src/cli/CMakeFiles/sonde.dir/link.txt").read_text()
    assert not output("diff", "--recursive", source / "src", ROOT / "src")


@pytest.mark.parametrize("linked", ["libreadline.a(readline.o)", "libiberty.a(cplus-dem.o)"])
def test_code_whose_terms_nobody_has_read_stops_the_packaging(linked, tmp_path):
    (tmp_path / "sonde.map").write_text(f"/opt/lib/{linked}\n")
    command = [sys.executable, ROOT / "packaging/notices.py", tmp_path, tmp_path, tmp_path]
    result = subprocess.run(command, check=False, capture_output=True, text=True)
    assert (result.returncode, result.stderr[:27]) == (1, "read the terms of /opt/lib/")


def test_an_install_from_a_clone_through_destdir(open_folder):
    need("git")
    need_that((ROOT / ".git").exists(), "this is not a git checkout")
    clone = open_folder / "the clone"
    output("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    (clone / ".deps").symlink_to(ROOT / ".deps")
    output("cmake", "-B", "build", "-DBUILD_TESTING=OFF", "-DCMAKE_INSTALL_PREFIX=/opt/sonde", cwd=clone)
    output("cmake", "--build", "build", "--parallel", os.cpu_count(), cwd=clone)
    output("cmake", "--install", "build", cwd=clone, env=os.environ | {"DESTDIR": str(open_folder / "stage")})
    shutil.rmtree(clone)
    assert [path.name for path in (open_folder / "stage").glob("*/*")] == ["sonde"]
    # Libraries from conda-forge may be shared ones, in a folder that only we can read.
    check_main_job(open_folder, open_folder / "stage/opt/sonde", Site(entry=()))
