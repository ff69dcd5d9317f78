"""Takes the README's picture of the debugger. scripts/readme-picture runs this."""

import subprocess
import sys
import tempfile
from pathlib import Path

from bench.reader import reading, serving

EPISODE = "fire/paper_on_burner"
DELAY_SECONDS = 60


def main(binary: Path, picture: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "run")
        command = [str(binary), "run", "fire", "--no-eradication", "--no-report", f"--out={run}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with serving(binary, run) as address, reading() as reader:
            reader.resize(1280, 1240)
            reader.load(f"{address}#episode={EPISODE}")
            reader.wait()
            reader.click(".fork")
            reader.wait("!document.querySelector('#what-if').hidden")
            reader.set("[name=delay]", DELAY_SECONDS)
            reader.click("#what-if [type=submit]")
            reader.wait("document.querySelector('.two')")
            reader.wait()
            reader.screenshot(picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
