"""Tests the published schema, and compares `assay validate` with an independent validator."""

import copy
import json

import jsonschema
from support import SCHEMA, AssayTest

# Fields that a finished run may lack.
OPTIONAL = {"strict", "warnings", "ranks_per_gpu", "mpi", "blas", "blas_kernel", "triad", "reason"}
OPTIONAL |= {"module_power_w", "onednn", "bf16_kernel", "pivot_suspensions"}
# Fields that earlier releases lack, with all that they contain.
LATER = {"cpu_id", "instruction_set", "clock_mhz", "is_virtual", "conditions", "expectation"}
# Keys that the first release's records lack.
ADDED = {
    "hpcg.parameters.shortcuts",
    "hpl-mxp.parameters.fault",
    "hpl-mxp.validation.checks.factors",
    *(
        f"{name}.run.timed_{end}_unix_s"
        for name in ("hpcg", "hpl", "hpl-mxp")
        for end in ("from", "to")
    ),
}
RUNS = {
    "hpcg": ["--nx=16", "--time=0"],
    "hpl": ["--n=50"],
    "hpl-mxp": ["--n=50"],
    "stream": ["--n=100", "--rounds=2", "--tests=T", "--sweep"],
    "burn": ["--memory=1MB", "--time=0"],
    "memtest": ["--memory=1MB", "--retention=0"],
}


def fields(node, path=()):
    """The path of every field, and of the first item of every list."""
    if isinstance(node, (dict, list)):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node[:1]):
            yield (*path, key)
            yield from fields(child, (*path, key))


def changed(record, path, change):
    result = parent = copy.deepcopy(record)
    for key in path[:-1]:
        parent = parent[key]
    change(parent, path[-1])
    return result


def mistype(parent, key):
    parent[key] = {str: 1.5, type(None): True}.get(type(parent[key]), "1")


class Schema(AssayTest):
    def assert_both_reject(self, records):
        validator = jsonschema.Draft7Validator(SCHEMA)
        self.assertEqual([name for name, r in records.items() if validator.is_valid(r)], [])
        (self.folder / "bad").mkdir()
        for name, record in records.items():
            (self.folder / "bad" / f"{name}.json").write_text(json.dumps(record))
        report = self.assay("validate", "bad", status=1).stdout
        self.assertEqual([name for name in records if f"/{name}.json: " not in report], [])
        return report

    def test_real_records_are_valid(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        jsonschema.validate(self.hpcg("--nx=16", ranks=2), SCHEMA)
        jsonschema.validate(self.hpcg("--nx=16", "--smoother=jacobi", "--omega=.8"), SCHEMA)
        jsonschema.validate(self.hpcg("--nx=16", "--inject-fault", status=1), SCHEMA)
        self.benchmark = "links"
        jsonschema.validate(self.record("--max-bytes=96KiB", "--threads=1", ranks=3), SCHEMA)

    def test_every_field_has_a_description_and_every_value_a_unit(self):
        for path in fields({key: SCHEMA[key] for key in ("properties", "definitions")}):
            if path[-2:-1] == ("properties",):
                field = SCHEMA
                for key in path:
                    field = field[key]
                self.assertIn("description", field, path)
                if "object" not in field.get("type", "object"):
                    self.assertIn("unit", field, path)

    def test_any_missing_or_mistyped_field_is_rejected(self):
        bad = {}
        for benchmark, flags in RUNS.items():
            self.benchmark = benchmark
            record = self.record(*flags, "--no-telemetry")
            jsonschema.validate(record, SCHEMA)
            for path in fields(record):
                name = ".".join(map(str, (benchmark, *path)))
                bad[f"mistyped-{name}"] = changed(record, path, mistype)
                may_lack = path[-1] in OPTIONAL or name in ADDED or not LATER.isdisjoint(path)
                if isinstance(path[-1], str) and not may_lack:
                    bad[f"missing-{name}"] = changed(record, path, dict.pop)
        report = self.assert_both_reject(bad)
        self.assertIn("missing-hpcg.timing.total_s.json: /timing/total_s is missing", report)
        self.assertIn('/score/value breaks the rule "type"', report)

    def test_a_misspelt_key_and_a_false_pass_are_rejected(self):
        failed = self.hpcg("--nx=16", "--inject-fault", status=1)
        false_pass = {**failed, "status": "passed", "score": {"value": 1, "unit": "GFLOP/s"}}
        report = self.assert_both_reject({"a": {**failed, "scoer": 1}, "b": false_pass})
        self.assertIn("/scoer is not a known field", report)

    def test_a_number_with_a_zero_fraction_is_an_integer(self):
        record = self.hpcg("--nx=16")
        record["decomposition"]["ranks"] = 2.0
        (self.out / "whole.json").write_text(json.dumps(record))
        self.assertIn("2 of 2 records valid", self.assay("validate", "out").stdout)
        record["decomposition"]["ranks"] = 2.5
        self.assert_both_reject({"fraction": record})

    def test_a_damaged_file_does_not_hide_the_rest(self):
        text = json.dumps(self.hpcg("--nx=16"), indent=1)
        (self.out / "windows.json").write_text("\ufeff" + text, encoding="utf-8", newline="\r\n")
        (self.out / "cut.json").write_text(text[:500])
        (self.out / "empty.json").write_text("")
        (self.out / "list.json").write_text("[]")
        self.assertIn("2 of 5 records valid", self.assay("validate", "out", status=1).stdout)
        self.assay("validate", "nowhere", status=2)
