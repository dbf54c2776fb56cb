import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(*arguments, cwd=None):
    command = [sys.executable, "-m", "whyfun", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as process:
        try:
            yield next(m[0] for line in process.stdout if (m := re.search(r"http://\S+", line)))
        finally:
            process.kill()
