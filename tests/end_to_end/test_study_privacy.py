"""Nothing that is not known to be safe reaches a record, a table or a published file."""

import hashlib
import json
import os
import random
import re
import shutil
import signal
import socket
import string
import subprocess

import jsonschema
from study_support import StudyTest, stream
from support import ASSAY, ROOT, SCHEMA

RESULT = """echo '{"score": 5, "status": true}'"""
SITE_SCHEMA = json.loads((ROOT / "schemas/site.schema.json").read_text())
STUDY_SCHEMA = json.loads((ROOT / "schemas/study.schema.json").read_text())
# The keys of a site whose texts have a test of their own.
SCHEDULING = ("batch", "scheduler_definition", "launcher_definition")


def fields_of(schema, rule=None, path=()):
    """Each field of a schema that holds no further fields, with its rule."""
    rule = schema if rule is None else rule
    if not isinstance(rule, dict):
        return
    if "$ref" in rule:
        target = schema
        for key in rule["$ref"].split("/")[1:]:
            target = target[key]
        yield from fields_of(schema, target, path)
        return
    types = rule.get("type", [])
    if {"string", "number", "integer", "boolean"} & (
        {types} if isinstance(types, str) else {*types}
    ):
        yield path, rule
    for key, inner in rule.get("properties", {}).items():
        yield from fields_of(schema, inner, (*path, key))
    if "additionalProperties" in rule:
        yield from fields_of(schema, rule["additionalProperties"], (*path, "*"))
    for inner in [rule.get("items", 0), rule.get("then", 0), *rule.get("allOf", [])]:
        yield from fields_of(schema, inner, path)


def text_fields_of(schema):
    return {
        path
        for path, rule in fields_of(schema)
        if "string" in rule["type"] and not {"enum", "pattern"} & set(rule)
    }


def texts_in(value, path=()):
    """Each text in a JSON value: its keys, and the container and the place that it is in."""
    items = enumerate(value) if isinstance(value, list) else value.items()
    for key, inner in list(items):
        keys = path if isinstance(value, list) else (*path, key)
        if isinstance(inner, str):
            yield keys, value, key
        elif isinstance(inner, (list, dict)):
            yield from texts_in(inner, keys)


def fits(pattern, keys):
    return len(pattern) == len(keys) and all(a in ("*", b) for a, b in zip(pattern, keys))


class Secrets:
    """Makes secrets in the forms that they have in practice, and remembers the telltale part."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.planted = []

    def letters(self, alphabet, count):
        return "".join(self.random.choices(alphabet, k=count))

    def token(self):
        body = "aB3" + self.letters(
            string.ascii_letters + string.digits, self.random.randint(9, 37)
        )
        self.planted.append(body)
        return body

    def word(self):
        """A password that looks like any word. It is safe only where no text at all goes out."""
        self.planted.append("zq" + self.letters(string.ascii_lowercase, 8))
        return self.planted[-1]

    def __call__(self):
        forms = [
            self.token,
            lambda: f"hf_{self.token()}",
            lambda: f"built with {self.token()} today",
            lambda: f"/home/{self.word()}/my tools/bin",
            lambda: f"~{self.word()}/lib",
            lambda: f"https://user:{self.word()}@example.org/x",
            lambda: f"{self.word()}@login",
            lambda: f"on {self.word()}.cluster.example",
        ]
        return self.random.choice(forms)()


class PrivacyTest(StudyTest):
    def bytes_in(self, *folders):
        paths = [path for folder in folders for path in (self.folder / folder).rglob("*")]
        files = [path for path in paths if path.is_file()]
        self.assertTrue(files)
        return "\n".join(str(path.relative_to(self.folder)) + path.read_text() for path in files)

    def publish(self, *flags, source="out"):
        """Returns all that both commands write."""
        for name in ("deposit", "public"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        self.said = self.assay("deposit", source, "--output=deposit", "--no-figures", *flags).stdout
        self.assay("anonymize", source, "--output=public", *(f for f in flags if "keep" in f))
        self.assay("validate", "deposit", "public")
        return self.bytes_in("deposit", "public")

    def summary(self, path):
        text = self.assay("export", path, "--summary", "--format=jsonl").stdout
        return [json.loads(line) for line in text.splitlines()]

    def assert_hidden(self, secrets, text):
        self.assertEqual([secret for secret in secrets if secret in text], [])

    def script(self, *words, action=RESULT, **keys):
        (self.folder / "mine.sh").write_text(action)
        return {"mine": {"command": ["sh", "mine.sh", *words], **keys}}


class Records(PrivacyTest):
    def test_passwords_reach_no_record_table_or_deposit(self):
        words = ["--api-key=swordfish", "--pin-token", "314159265", "-pmarlinfish", "X=lionfish"]
        self.write(
            stream(program=["assay", "mine"]),
            programs=self.script(*words, "stonefish", "--size", "{n}", "2"),
            environment={"HF_TOKEN": "dogfish", "NCCL_AUTH_TOKEN": "catfish", "PIN": 271828182},
            site={"environment": {"DB": "sunfish"}, "setup": ["export A=jellyfish"]},
        )
        shown = self.run_study().stdout + "".join(self.files()) + "".join(self.files().values())
        for form in ("csv", "latex", "text"):
            shown += self.assay("export", "out", "--summary", "--format", form).stdout
        self.assertNotRegex(shown + self.publish(), "fish|314159265|271828182")
        self.assertRegex(self.said, r"run\.environment\.HF_TOKEN +in")
        command = self.records()[1]["run"]["command"]
        self.assertEqual(command[-3:], ["--size", "1000", "2"])
        self.assertRegex(command[2], r"^--api-key=withheld_\d{12}$")
        self.assay("study", "run", "deposit/study.json", "--dry-run")

    def test_tuning_variables_axes_and_listed_ones_are_shown(self):
        self.write(
            stream(program="mine", environment={"MODE": ["fastPath12", None], "ONE": ["single"]}),
            programs=self.script("--order", "red-black", public_arguments=True),
            environment={"OMP_PROC_BIND": "close", "UCX_TLS": "rc,cuda_copy", "FLAVOUR": "mint"},
            public_variables=["FLAVOUR"],
            site={"environment": {"ROOM": "b12"}, "public_variables": ["ROOM"]},
        )
        self.run_study()
        self.publish()
        # Records that have left their folder know what is public by themselves.
        self.assay("anonymize", "public", "--output=again")
        for path in ("out", "deposit", "again"):
            rows = self.summary(path)
            self.assertEqual({row["env_MODE"] for row in rows}, {"fastPath12", None})
            names = ("OMP_PROC_BIND", "UCX_TLS", "FLAVOUR", "ROOM")
            shown = [rows[0][f"env_{name}"] for name in names]
            self.assertEqual(shown, ["close", "rc,cuda_copy", "mint", "b12"])
            self.assertEqual(rows[0]["command"], "sh mine.sh --order red-black")
            self.assertRegex(rows[0]["env_ONE"], r"^withheld_\d+$")

    def test_a_tuning_prefix_does_not_make_a_password_public(self):
        hidden = {
            "CUDA_MIRROR": "http://bob:swordfish@mirror",
            "OMP_LICENCE": "ghp_dogfishA1b2C3d4E5f6",
            "NCCL_COMM_ID": "catfish:4000",
            "UCX_EXTRA": "password=sunfish",
        }
        self.write(stream(), environment={**hidden, "OMP_PLACES": "{0}:2"})
        self.run_study()
        self.assertNotIn("fish", "".join(self.files().values()) + self.publish())
        self.assertEqual(self.summary("deposit")[0]["env_OMP_PLACES"], "{0}:2")

    def test_private_values_still_separate_configurations(self):
        for token, argument in ("a", "x"), ("b", "x"), ("b", "y"):
            experiment = stream(program="mine", environment={"API_TOKEN": [token, "c"]})
            self.write(experiment, programs=self.script(argument))
            self.run_study()
        self.publish()
        for path in ("out", "deposit", "public"):
            self.assertEqual([row["count"] for row in self.summary(path)], [1] * 5)

    def test_a_label_is_the_users_own_and_stays_with_its_folder(self):
        def run(user, folder, trials=1):
            self.out = self.folder / folder
            self.write(stream(), environment={"PASSWORD": "hunter2"}, trials=trials)
            self.run_study(env={**os.environ, "XDG_STATE_HOME": str(self.folder / user)})
            return {record["run"]["environment"]["PASSWORD"] for record in self.records()}

        first = run("one", "a")
        self.assertEqual(run("one", "b"), first)
        self.assertNotEqual(run("two", "c"), first)
        self.assertEqual(run("two", "a", trials=2), first)
        self.assertEqual((self.folder / "one/assay").stat().st_mode & 0o077, 0)

    def test_nothing_in_a_record_lets_a_guess_be_checked(self):
        def run(password):
            self.out = self.folder / password
            (self.folder / "password.txt").write_text(password)
            programs = self.script(password, "--password-file", "password.txt")
            self.write(stream(program="mine"), programs=programs, environment={"PW": password})
            self.run_study()
            (record,) = self.records()
            self.assertNotIn(hashlib.sha256(password.encode()).hexdigest(), json.dumps(record))
            return list(self.files()), record["run"]["point"], record["implementation"]["hash"]

        self.assertEqual(run("hunter2"), run("hunter3"))

    def test_a_crash_that_repeats_a_password_does_not_store_it(self):
        programs = self.script("swordfish", action='echo "refused: $1 $PW $A"; exit 1')
        site = {"setup": ["export A='lionfish'"]}
        self.write(
            stream(program="mine"), programs=programs, environment={"PW": "dogfish"}, site=site
        )
        self.run_study(status=1)
        (record,) = self.records()
        self.assertRegex(record["run"]["log_tail"], r"refused: withheld_\d+ withheld_\d+ withheld")

    def test_a_result_that_repeats_a_password_does_not_store_it(self):
        result = json.dumps({"score": 5, "status": True, "run": {"tags": {"env": "%s"}}})
        programs = self.script(action=f"printf '{result}' $PW")
        self.write(stream(program="mine"), programs=programs, environment={"PW": "dogfish"})
        self.run_study()
        (record,) = self.records()
        self.assertRegex(record["run"]["tags"]["env"], r"^withheld_\d+$")

    def test_a_launcher_that_fails_does_not_store_its_options(self):
        site = {"launcher": "mpirun", "launcher_path": "/bin/false"}
        self.write(stream(), site={**site, "launcher_options": ["-x", "TOKEN=swordfish"]})
        self.run_study(status=1)
        self.assertNotIn("swordfish", "".join(self.files().values()))


class Publishing(PrivacyTest):
    def test_software_keeps_its_names_and_versions_alone(self):
        implementation = {
            "version": "1.4 (ann's copy)",
            "compiler": "gcc 12.2.0 -O3 (/home/ann/my gcc/bin) on login7",
            "libraries": {"mpi": "Open MPI v4.1.4 ann@build3 10.1.2.3", "/home/ann/libm.so": "2"},
        }
        result = {"benchmark": "hpl", "score": 5, "implementation": implementation}
        (self.folder / "login7.json").write_text(json.dumps(result))
        self.assay("import", "login7.json", "--program=mine", "--output=out")
        self.assertNotRegex(self.publish(), r"\bann\b|login7|build3|10\.1\.2\.3")
        (row,) = self.summary("deposit")
        self.assertRegex(row["compiler"], r"^gcc 12\.2\.0 -O3 withheld_\d+$")
        self.assertIn("mpi Open MPI v4.1.4 withheld_", row["libraries"])
        self.assertIn("implementation.compiler", self.said)
        self.assertIn("on login7", self.publish("--keep=implementation.compiler"))

    def test_the_names_of_kernels_and_the_words_of_a_memory_test_go_out(self):
        flags = ["--backend=cpu", "--threads=1", "--memory=4MB", "--retention=0", "--inject-fault"]
        self.assay("memtest", *flags, "--output=out", status=1)
        (path,) = self.out.iterdir()
        record = json.loads(path.read_text())
        kernels = {
            "bf16_kernel": "brg:avx512_core_bf16",
            "blas_kernel": "neoversev2",
            "opencl_cpu_device": "cpu-znver4-AMD EPYC 9654 96-Core Processor",
        }
        record["implementation"]["libraries"].update(kernels)
        path.write_text(json.dumps(record))
        self.publish()
        (copy,) = (json.loads(path.read_text()) for path in (self.folder / "public").iterdir())
        self.assertEqual(copy["implementation"]["libraries"], record["implementation"]["libraries"])
        for key in ("wrong_bits", "failures"):
            self.assertEqual(copy["devices"][0][key], record["devices"][0][key])

    def test_the_passwords_in_a_folder_of_the_last_release_stay_there(self):
        shutil.copytree(ROOT / "tests/released/3ef5c77/study", self.out)
        self.assertIn("madeUpToken111", "".join(self.files().values()))
        tables = self.assay("export", "out", "--summary", "--format=latex").stdout
        self.assertNotRegex(self.publish() + tables, "madeUp")
        self.assertNotRegex(self.bytes_in("deposit", "public"), "builder|login7|node1|/srv|/opt/")
        rows = self.summary("deposit")
        self.assertEqual({row["env_MODE"] for row in rows}, {"a", "b", None})
        self.assertEqual(len(rows), len(self.summary("out")))

    def test_a_deposit_states_its_filter_and_its_removed_points(self):
        self.write(stream({"n": [1000, 2000, 3000]}, tags={"by": "/home/ann"}))
        self.run_study()
        self.publish()
        readme = self.folder / "deposit/README.md"
        self.assertIn("No filter chose these runs", readme.read_text())
        self.assertNotIn("no longer", readme.read_text())
        self.write(stream({"n": [1000, 3000]}, tags={"by": "/home/ann"}))
        row = (
            r"no longer in their study.*\n\n.*\n.*\n\| test \| stream \|.* 2000 \| 1 passed \|\n\n"
        )
        self.publish("--study=study.json")
        self.assertRegex(readme.read_text(), row)
        self.run_study()
        filters = ["n<2500", "status!=failed", "hosts!=oak17", "tag_by=/home/ann"]
        self.assertNotRegex(self.publish(*(f"--where={f}" for f in filters)), "oak17|/home")
        self.assertRegex(readme.read_text(), row)
        self.assertRegex(
            readme.read_text(),
            "`--where n<2500` and `--where status!=failed` and `--where hosts!=withheld` and "
            r"`--where tag_by=withheld_\d+`, which left out 1 of 3 runs",
        )

    def test_an_interrupted_deposit_leaves_no_copy(self):
        results = [{"benchmark": "hpl", "score": i + 1, "status": True} for i in range(1500)]
        (self.folder / "results.json").write_text(json.dumps(results))
        self.assay("import", "results.json", "--program=mine", "--output=out")
        parent = self.folder / "parent"
        command = ["deposit", "out", "--output=parent/deposit", "--no-figures"]
        for number in (signal.SIGTERM, signal.SIGKILL):
            shutil.rmtree(parent, ignore_errors=True)
            with subprocess.Popen([ASSAY, *command], cwd=self.folder) as process:
                while process.poll() is None and not list(parent.glob(".*/new")):
                    pass
                process.send_signal(number)
            if number == signal.SIGKILL:
                self.assay(*command)
            self.assertLessEqual({path.name for path in parent.iterdir()}, {"deposit"})


class Properties(PrivacyTest):
    def test_each_field_of_the_schemas_is_listed_or_is_private_on_purpose(self):
        text = re.sub(r"(?m)^\s*//.*", "", (ROOT / "configs/published-fields.json").read_text())
        listed = json.loads(text)

        def is_listed(rule, path):
            if isinstance(rule, str):
                return is_listed(listed[rule], path) if rule.startswith("@") else True
            inner = {key: value for keys, value in rule.items() for key in keys.split()}
            found = inner.get(path[0], inner.get("*")) if path else None
            return found is not None and is_listed(found, path[1:])

        def unlisted(schema, section):
            paths = (path for path, _ in fields_of(schema))
            return {".".join(path) for path in paths if not is_listed(listed[section], path)}

        files = {f"implementation.files.{key}" for key in ("path", "sha256", "written")}
        self.assertEqual(
            unlisted(SCHEMA, "record"), {"run.log_tail", "machine.gpus.serial", *files}
        )
        # A program's map is replaced by its keys as the study is read.
        self.assertEqual(unlisted(STUDY_SCHEMA, "study"), {"$schema", "programs.*.map"})

    def test_a_secret_in_any_text_of_any_stored_record_is_never_published(self):
        free_text = text_fields_of(SCHEMA)
        originals = sorted((ROOT / "tests/released").glob("*/*/*_*.json"))
        validator = jsonschema.Draft7Validator(SCHEMA)
        for seed in range(3):
            with self.subTest(seed=seed):
                secret = Secrets(seed)
                shutil.rmtree(self.out, ignore_errors=True)
                self.out.mkdir()
                for number, path in enumerate(originals):
                    record = json.loads(path.read_text())
                    record["run"].update(message="", warnings=[""], log_tail="", job_id="")
                    record["run"].update(tags={secret(): ""}, environment={secret(): secret.word()})
                    for keys, container, place in texts_in(record):
                        is_an_enum = keys[-1] == "precision" and "source" not in record["run"]
                        if any(fits(f, keys) for f in free_text) and not is_an_enum:
                            is_own_choice = keys == ("problem", "matrix") or keys[-1] == "tests"
                            container[place] = container[place] if is_own_choice else secret()
                    record["run"]["id"] = secret.token()
                    validator.validate(record)
                    (self.out / f"{number}.json").write_text(json.dumps(record))
                self.assertGreater(len(secret.planted), 2000)
                self.assert_hidden(secret.planted, self.publish())

    def test_a_secret_in_any_text_of_a_study_or_a_site_is_never_published(self):
        # These take only known words, or a number with its unit.
        closed = {"like", "backend", "within", "split", "size", "memory_per_node"}
        # Listing a file publishes its name, and a map's name is not stored.
        closed |= {"public_files", "map"}
        for seed in range(8):
            with self.subTest(seed=seed):
                secret = Secrets(seed)
                self.out = self.folder / f"out{seed}"
                study, site = self.secret_files(secret)
                for schema, file in (STUDY_SCHEMA, study), (SITE_SCHEMA, site):
                    given = [keys for keys, *_ in texts_in(file)]
                    for field in text_fields_of(schema):
                        is_planted = any(fits(field, keys) for keys in given)
                        is_elsewhere = field[0] in SCHEDULING
                        self.assertTrue(is_planted or is_elsewhere or field[-1] in closed, field)
                self.write(*study.pop("experiments"), site=site, **study)
                self.run_study()
                published = self.publish(source=self.out)
                self.assert_hidden([*secret.planted, f'"{socket.gethostname()}"'], published)
                self.assertEqual(len(self.summary("deposit")), len(self.summary(self.out)))
                self.assay("export", "deposit", "--where=status=passed")
                jsonschema.validate(
                    json.loads((self.folder / "deposit/study.json").read_text()), STUDY_SCHEMA
                )

    def test_a_secret_in_a_sites_own_scheduler_or_launcher_is_never_published(self):
        secret = Secrets(0)
        site = {"scheduler": "custom", "launcher": "custom"}
        for key, *field in sorted(text_fields_of(SITE_SCHEMA)):
            if key in SCHEDULING and field[0] != "settings":
                site.setdefault(key, {})[field[0]] = secret.word()
        for key, names in (
            ("batch", "options gpu_options"),
            ("scheduler_definition", "query cancel list_hosts time_left neutral_options"),
            ("launcher_definition", "cancel"),
        ):
            site[key].update({name: [site[key][name]] for name in names.split()})
        # The job runs at once. Its launcher prints its own words, and fails the second run.
        site["scheduler_definition"].update(
            settings={"a": secret.word()},
            directives=[secret.word(), "{a}", "{account}", "{partition}", "{gpu_type}"],
            submit=["sh", "-c", f'ID={secret.word()} bash "$0"; :', "{script}", "{directive}"],
            id_variable="ID",
        )
        launch = 'echo "$0" "$@"; shift; case "$*" in *--n=2*) exit 1; esac; exec "$@"'
        site["launcher_definition"].update(
            settings={"b": secret.word()}, command=["sh", "-c", launch, secret.word(), "{b}"]
        )
        self.write(stream({"n": [1000, 2000]}), site=site)
        self.run_study()
        self.assertEqual([record["status"] for record in self.records()], ["passed", "error"])
        self.assert_hidden(secret.planted, self.publish())
        in_records = [word for word in secret.planted if word in "".join(self.files().values())]
        run = self.records()[0]["run"]
        self.assertCountEqual(in_records, [run["job_id"], run["site"]["partition"]])

    def secret_files(self, secret):
        def labels():
            variable = f"V_{secret.token()}"
            return {
                "description": secret.word(),
                "tags": {secret(): secret(), "password": secret.word()},
                "environment": {variable: secret.word(), "PLAIN": secret.word()},
            }

        home = self.folder / secret.word()
        home.mkdir()
        software = {"version": secret.word(), "compiler": secret.word(), "commit": secret.word()}
        result = {
            "score": 5,
            "status": True,
            "implementation": {**software, "libraries": {secret(): secret.word()}},
            "kernels": {secret(): {"time_s": 1}},
            "validation": {"checks": {secret(): {"status": True, "reason": secret()}}},
            "parameters": {"variant": secret()},
            "run": {"warnings": [secret.word()]},
        }
        results = f"{secret.token()}.json"
        (home / "result").write_text(json.dumps(result))
        script = home / secret.token()
        script.write_text(f"#!/bin/sh\ncp {home}/result {results}")
        script.chmod(0o755)
        (home / "hpcg.dat").write_text(f"{secret.word()}\n{secret.word()}\n16 16 16\n0\n")
        words = [secret.word(), f"--key={secret.word()}", f"-p{secret.word()}", secret()]
        name, other, axis = secret(), secret(), f"A_{secret.token()}"
        programs = {
            name: {
                "description": secret.word(),
                "command": [str(script), *words, "{outer}", "{inner}"],
                "build": ["true", secret.word(), secret()],
                "version": ["echo", secret.word(), secret()],
                "files": [str(home / "result")],
                "results": [results],
            },
            other: {
                "like": "babelstream",
                "path": str(script),
                "results": [results],
                "keys": {"score": "/score", "implementation.compiler": {"value": secret.word()}},
            },
        }
        first = stream(name=secret(), program=["assay", name, other], ranks=[1], **labels())
        first["environment"][axis] = [secret.word()]
        first["variables"] = {"inner": [secret()]}
        first["in_step"] = [["ranks", axis]]
        parameters = {"dat": str(home / "hpcg.dat"), "threads": 1, "no-telemetry": True}
        study = {
            "$schema": secret.word(),
            "name": secret(),
            "public_variables": [secret()],
            "parameters": {"backend": "cpu"},
            "variables": {"outer": secret()},
            "programs": programs,
            "experiments": [first, {"benchmark": "hpcg", "parameters": parameters}],
            **labels(),
        }
        slurm = {
            key: secret.word() for key in ("account", "partition", "gpu_partition", "gpu_type")
        }
        site = {
            "$schema": secret.word(),
            "description": secret.word(),
            "launcher_path": secret.word(),
            "launcher_options": [secret.word()],
            "setup": [f"module() {{ :; }}; export A={secret.word()}"],
            "modules": [secret.word()],
            "environment": {"OF_THE_SITE": secret.word()},
            "public_variables": [secret()],
            "slurm": {**slurm, "options": [secret.word()], "gpu_options": [secret.word()]},
        }
        return study, site
