import subprocess
import sys
from pathlib import Path


def test_the_quick_device_check_passes():
    script = Path(__file__).parents[2] / "scripts/gpu_check.py"
    done = subprocess.run([sys.executable, script, "--quick"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count(" ok ") >= 15
    assert done.stdout.count("\nevomine ") == 2
