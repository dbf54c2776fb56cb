"""The JavaScript and C# clients as Python objects, each in a process of its own."""

import json
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
UNITY = HERE.parents[1] / "clients" / "unity"
NODE = ["node", HERE / "driver.mjs"]


class ClientError(Exception):
    """What the client threw."""


class Driver:
    """Any method is a call in driver.mjs and Driver.cs."""

    def __init__(self, command):
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def __getattr__(self, call):
        def send(*arguments):
            line = re.sub(r"(?<=: )(NaN|Infinity)", r'"#\1"', json.dumps([call, *arguments]))
            print(line, file=self._process.stdin, flush=True)
            reply = json.loads(self._process.stdout.readline())
            if "error" in reply:
                raise ClientError(reply["error"])
            return reply["result"]

        return send

    def kill(self):
        """End the game as a crash would."""
        if self._process.returncode is None:
            self._process.kill()
            self._process.communicate()


def compile_csharp(output, sources, *options):
    command = ["mcs", "-optimize", "-warnaserror", "-r:System.Net.Http", f"-out:{output}"]
    subprocess.run([*command, *options, *sources], check=True)


def build_mono_driver(folder):
    """The command that runs the C# driver."""
    program = folder / "Driver.exe"
    compile_csharp(program, [*UNITY.rglob("*.cs"), *HERE.glob("*.cs")])
    return ["mono", program]
