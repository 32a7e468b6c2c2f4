"""Whole runs through OpenCL, on the first OpenCL device. In CI that is PoCL's CPU device."""

import json
import os
import subprocess
from pathlib import Path

from support import ASSAY, GOLDEN, AssayTest

SHIM = Path(ASSAY).parents[1] / "lib/assay/other_device.so"
QUIET = "--no-telemetry"


def pretending(*words):
    """An environment in which every device imitates other hardware: see other_device.cpp."""
    return {**os.environ, "LD_PRELOAD": str(SHIM), "OTHER_DEVICE": " ".join(words)}


class OpenCl(AssayTest):
    def run_one(self, benchmark, *flags, **options):
        self.benchmark = benchmark
        return self.record(QUIET, *flags, **options)

    def refuse(self, benchmark, *flags, status=3, **options):
        self.benchmark = benchmark
        return self.refusal("--backend=opencl", *flags, status=status, **options)

    def devices(self, **options):
        info = json.loads(self.assay("info", "--json", **options).stdout)
        devices = [device for listed in info.get("platforms", {}).values() for device in listed]
        return sorted(devices, key=lambda device: device["index"])

    def without_cuda(self, *words):
        """An environment with no CUDA GPU, which also hides NVIDIA's cards from OpenCL."""
        env = {**pretending(*words), "CUDA_VISIBLE_DEVICES": ""}
        if not self.devices(env=env):
            self.skipTest("needs a device that is not NVIDIA's")
        return env

    def test_hpcg_has_the_reference_codes_residuals_on_one_two_and_four_ranks(self):
        cases = [
            case
            for case in GOLDEN
            if (case["local"], case["process_grid"])
            in (([16] * 3, [1] * 3), ([32, 24, 16], [2, 1, 1]), ([32, 24, 16], [2, 2, 1]))
        ]
        self.assertEqual(len(cases), 3)
        for case in cases:
            with self.subTest(grid=case["process_grid"]):
                self.check_golden(case)

    def test_hpcgs_kernel_times_are_accounted_for_and_shortcuts_keep_the_answer(self):
        tenth = []
        for level in ("none", "vendor", "all"):
            record = self.run_one("hpcg", "--nx=16", "--time=0.3", f"--shortcuts={level}")
            self.assertEqual(record["implementation"]["backend"], "opencl")
            self.check_time_accounting(record)
            tenth.append(record["validation"]["optimized_residuals"][4])
        self.assertAlmostEqual(min(tenth) / max(tenth), 1, delta=1e-9)

    def test_hpcg_runs_beside_cpu_ranks(self):
        self.check_beside_cpus()

    def test_injected_faults_are_found(self):
        for benchmark, *flags in (
            ("hpcg", "--nx=16", "--time=0"),
            ("stream", "--n=100001", "--rounds=2"),
            ("burn", "--memory=1MB", "--time=0.2"),
        ):
            record = self.run_one(benchmark, *flags, "--inject-fault", status=1)
            self.assertEqual(record["status"], "failed")

    def test_what_it_lacks_is_refused_before_any_record(self):
        for benchmark in ("hpl", "hpl-mxp"):
            self.assertIn("does not run through OpenCL", self.refuse(benchmark, "--n=100"))
        self.assertIn("fp32 or fp64", self.refuse("burn", "--precision=fp16", status=2))
        self.assertIn("--backend cuda", self.refuse("hpcg", "--kernels=library", status=2))

    def test_a_device_is_listed_and_chosen_by_its_number_or_name(self):
        device = self.devices()[-1]
        self.assertIn(f"device {device['index']}: {device['name']}", self.assay("info").stdout)
        self.assertIn(device["name"], self.refuse("stream", "--device=no such card"))
        self.refuse("stream", "--device=-1", status=2)
        for choice in (device["index"], device["name"].upper().split(",")[0]):
            flags = ["--n=1000", f"--device={choice}"]
            record = self.run_one("stream", *flags, env=pretending("gpu"))
            self.assertEqual(record["machine"]["gpus"][0]["name"], device["name"])

    def on_the_cpu(self, **variables):
        """The environment of a machine whose only OpenCL devices are PoCL's."""
        env = {**os.environ, "CUDA_VISIBLE_DEVICES": "", **variables}
        if {device["type"] for device in self.devices(env=env)} != {"CPU"}:
            self.skipTest("needs a machine whose only OpenCL device is a CPU")
        return env

    def test_a_cpu_device_is_not_recorded_or_exported_as_a_gpu(self):
        env = self.on_the_cpu()
        name = self.devices(env=env)[0]["name"]
        for benchmark, *flags in (
            ("stream", "--n=1000"),
            ("hpcg", "--nx=16", "--time=0"),
            ("burn", "--memory=1MB", "--time=0"),
        ):
            words = [benchmark, "--backend=opencl", QUIET, "--output=out", *flags]
            self.assertNotRegex(self.assay(*words, env=env).stdout, "GPU|gpus")
        for record in self.records():
            machine = record["machine"]
            self.assertEqual((machine["gpu_count"], machine["gpus"]), (0, []))
            self.assertIsNone(machine["ranks"][0]["gpu"])
            self.assertIsNone(record["decomposition"]["ranks_per_gpu"])
            self.assertIn(name, record["implementation"]["libraries"]["opencl_cpu_device"])
            self.assertNotIn("OpenCL-0", json.dumps(record))
        columns = "--columns=gpus,gpu,resources,resource"
        summary = self.assay("export", "out", "--summary", columns).stdout
        self.assertEqual(summary.splitlines()[1:], ["0,,1,ranks"] * 3)
        devices = self.assay("export", "out", "--devices", "--columns=kind,uuid").stdout
        self.assertEqual(devices.splitlines()[1:], ["cpu,"] * 3)

    def test_a_cpu_device_meets_no_demand_for_a_gpu(self):
        env = self.on_the_cpu()
        self.assertIn("have 0 GPUs", self.refuse("stream", "--gpus-per-node=1", env=env))
        self.assertIn("host needs a GPU", self.refuse("links", "--tests=host", env=env))
        listed = self.assay("burn", "--backend=opencl", "--list", env=env).stdout
        self.assertRegex(listed, "^CPU device 0 on ")

    def test_runs_on_different_cpu_devices_are_separate_configurations(self):
        env = self.on_the_cpu(POCL_DEVICES="basic pthread")
        if len(self.devices(env=env)) < 2:
            self.skipTest("needs PoCL")
        for device in (0, 1, 1):
            self.run_one("stream", "--n=1000", "--threads=1", f"--device={device}", env=env)
        summary = self.assay("export", "out", "--summary").stdout
        self.assertEqual(len(summary.splitlines()), 1 + 2)

    def test_gpu_takes_any_vendors_but_never_a_cpu(self):
        flags = ["stream", "--backend=gpu", "--n=1000", "--json", QUIET]
        env = self.without_cuda()
        if all(device["type"] == "CPU" for device in self.devices(env=env)):
            self.assertIn("no usable GPU", self.assay(*flags, status=3, env=env).stderr)
        record = json.loads(self.assay(*flags, env=self.without_cuda("gpu")).stdout)
        self.assertEqual(record["implementation"]["backend"], "opencl")

    def with_sysfs(self, files):
        """The start of a command that sees these made-up files, and no others, in their folders."""
        mounts = set()
        for name, text in files.items():
            (self.folder / "sys" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "sys" / name).write_text(text)
            top = name.split("/")[0]
            mounts.add(f"mount --bind sys/{top} /sys/{top}")
        private = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        prefix = [*private, "sh", "-c", " && ".join([*mounts, 'exec "$@"']), "sh"]
        if subprocess.run([*prefix, "true"], cwd=self.folder, check=False).returncode != 0:
            self.skipTest("needs a mount namespace")
        return prefix

    def on_four_mi300a(self, **variables):
        """Options for a made-up node, on which the one OpenCL device is the GPU that ROCm shows."""
        if len(self.devices(env=self.on_the_cpu())) != 1:
            self.skipTest("needs a machine with one OpenCL device")
        files = {"class/kfd/kfd/topology/nodes/0/properties": "simd_count 0\n"}
        for gpu in range(4):
            files[f"class/kfd/kfd/topology/nodes/{1 + gpu}/properties"] = (
                f"simd_count 912\nlocation_id 512\ndomain {gpu}\nunique_id {0xA0 + gpu}\n"
            )
            files[f"bus/pci/devices/000{gpu}:02:00.0/hwmon/hwmon{gpu}/temp2_input"] = f"5{gpu}000"
            files[f"bus/pci/drivers/amdgpu/000{gpu}:02:00.0"] = ""
        env = {**pretending("gpu", "mi300a"), **variables}
        return {"prefix": self.with_sysfs(files), "env": env}

    def test_ranks_that_see_one_amd_gpu_each_do_not_share_it(self):
        self.benchmark = "stream"
        # The flag replaces the selection that the job has, in every variable.
        node = self.on_four_mi300a(ROCR_VISIBLE_DEVICES="0", GPU_DEVICE_ORDINAL="3")
        record = self.record("--n=1000", "--gpu-affinity=3:1", ranks=2, **node)
        self.assertEqual(record["decomposition"]["ranks_per_gpu"], 1)
        self.assertEqual(
            [(gpu["uuid"], gpu["pci_address"]) for gpu in record["machine"]["gpus"]],
            [("GPU-00000000000000a3", "0003:02:00.0"), ("GPU-00000000000000a1", "0001:02:00.0")],
        )
        sensors = record["telemetry"]["devices"]
        self.assertEqual([sensor["temperature_c"]["max"] for sensor in sensors], [53, 51])
        shared = self.record("--n=1000", "--gpu-affinity=2:2", ranks=2, **node)
        self.assertEqual(shared["decomposition"]["ranks_per_gpu"], 2)

    def test_a_test_of_all_gpus_loads_the_amd_gpu_of_each_rank(self):
        flags = ("--memory=1MB", "--passes=1", "--gpu-affinity=0:2")
        record = self.run_one("memtest", *flags, ranks=2, **self.on_four_mi300a())
        self.assertEqual([device["uuid"][-2:] for device in record["devices"]], ["a0", "a2"])

    def test_an_amd_gpu_that_hips_variable_hides_is_not_used(self):
        node = self.on_four_mi300a(ROCR_VISIBLE_DEVICES="2", HIP_VISIBLE_DEVICES="2")
        message = self.refuse("stream", "--n=1000", **node)
        self.assertIn("with ROCR_VISIBLE_DEVICES='2' HIP_VISIBLE_DEVICES='2'", message)

    def test_health_counts_the_amd_gpus_outside_its_job(self):
        node = self.on_four_mi300a(ROCR_VISIBLE_DEVICES="")
        self.assertIn("healthy: 0 of 4 GPUs", self.assay("health", "--gpus=4", **node).stdout)

    def test_auto_stays_on_the_cpu_and_names_the_gpu_that_it_passes_over(self):
        prefix = self.with_sysfs({"class/drm/renderD128/dev": "226:128"})
        env = self.without_cuda("gpu")
        done = self.assay("stream", "--n=1000", "--json", prefix=prefix, env=env)
        record = json.loads(done.stdout)
        self.assertEqual(record["implementation"]["backend"], "cpu")
        self.assertRegex(record["run"]["warnings"][0], "does not use .* give --backend gpu")

    def test_a_gpus_cache_is_not_taken_for_its_last_level(self):
        record = self.run_one("stream", "--n=3e6", "--rounds=2", env=pretending("gpu"))
        self.assertIsNone(record["problem"]["cache_bytes"])
        self.assertIn("cache's size is unknown", str(record["validation"]["official"]["reasons"]))

    def test_without_fp64_only_stream_in_fp32_runs(self):
        env = pretending("no-fp64")
        for benchmark in ("hpcg", "stream", "burn"):
            self.assertIn("needs FP64", self.refuse(benchmark, env=env))
        record = self.run_one("stream", "--n=100001", "--precision=fp32", env=env)
        self.assertEqual(record["status"], "passed")

    def test_small_limits_on_arrays_and_work_groups_are_kept(self):
        env = pretending("small-arrays", "small-groups")
        self.assertRegex(self.refuse("hpcg", "--nx=64", env=env), "in one array.*--nx 32.* fits")
        self.assertRegex(self.refuse("stream", "--n=2e6", env=env), "allows 8.39 MB")
        self.assertIn("allows an array", self.refuse("burn", "--n=2048", env=env))
        self.assertEqual(self.run_one("stream", "--rounds=2", env=env)["problem"]["n"], 1 << 20)
        self.run_one("hpcg", "--nx=16", "--time=0", env=env)
        if self.devices()[0]["type"] != "CPU":
            env = pretending("small-arrays")  # CLBlast sizes its work-groups by a GPU's name.
        burn = self.run_one("burn", "--n=256", "--memory=40MB", "--time=0.2", env=env)
        self.assertGreater(burn["devices"][0]["memory_bytes"], 39e6)
