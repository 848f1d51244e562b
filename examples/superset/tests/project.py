"""A copy of the project, built and run by the binary that TRIBUTARY names."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import tributary_sdk

PROJECT = Path(__file__).parent.parent


class Project:
    def __init__(self, folder):
        self.folder = shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".*", "build", "dist", "vendor"))
        # The SDK that the other tests use, in place of the binary's own copy.
        shutil.copytree(Path(tributary_sdk.__file__).parent, self.folder / "vendor/tributary_sdk")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        # One cache for all the tests, so that the component is compiled once.
        self.environment = os.environ | {"PATH": path, "XDG_CACHE_HOME": str(self.folder / ".cache")}
        self.run("connector", "build")

    def start_over(self, url, username, password, more=""):
        """Empties the catalog. `more` follows the example's own `catalog.toml`."""
        shutil.rmtree(self.folder / ".tributary", ignore_errors=True)
        self.environment |= {"SUPERSET_URL": url, "SUPERSET_USERNAME": username, "SUPERSET_PASSWORD": password}
        self.configure(more)

    def configure(self, more):
        (self.folder / "catalog.toml").write_text((PROJECT / "catalog.toml").read_text() + more)

    def run(self, *arguments, status=0):
        """Runs a command, checks its exit status, and gives what it printed."""
        command = [Path(os.environ["TRIBUTARY"]).absolute(), *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def exported(self, kind):
        lines = map(json.loads, self.run("export").splitlines())
        return [line[kind] for line in lines if kind in line]

    def entries(self):
        """The exported entries, by the last name in their ids."""
        return {last_name(entry["name"]): entry for entry in self.exported("entry")}

    def entry(self, name):
        entry = self.entries()[name]
        aspects = {key.rpartition(".")[2]: aspect["data"] for key, aspect in entry["aspects"].items()}
        return SimpleNamespace(source=entry["entrySource"], aspects=aspects)

    def readers(self, table, source="shop"):
        """The last names of the entries that have a link to a source's table."""
        ends = ([end["name"] for end in link["entryReferences"]] for link in self.exported("entryLink"))
        return {last_name(reader) for reader, read in ends if f"/@{source}/" in read and last_name(read) == table}


def last_name(name):
    return name.rpartition("/")[2]
