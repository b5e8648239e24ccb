import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_bundle_the_page_and_the_firmware(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        bundle = wheel.read("sonocue/bundle/demo/carotid.sonocue")
        assert bundle == (ROOT / "models/demo/carotid.sonocue").read_bytes()
        assert {
            "sonocue/web/static/index.html",
            "sonocue_collar/firmware/ring.py",
            "sonocue_train/cli.py",
        } <= set(wheel.namelist())
