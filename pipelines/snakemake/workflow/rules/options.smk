"""From the configuration to command lines."""

import json
import shlex
import subprocess
from pathlib import Path

STAGES = ["import", "filter", "fit", "score", "test", "report"]
COMPANIONS = [".bim", ".fam", ".pvar", ".pvar.zst", ".psam", ".map", ".sample"]

PROGRAM = config["program"]
GENOTYPES = [config["genotypes"]] if isinstance(config["genotypes"], str) else config["genotypes"]

RESOURCES = " --threads {threads} --memory {params.memory} 2> {log:q}"


def declared_options():
    """The JSON Schema of each stage's options, by stage and name."""
    try:
        schema = json.loads(subprocess.check_output([PROGRAM, "schema"]))
    except OSError as error:
        raise WorkflowError(f"{PROGRAM} cannot be run ({error.strerror}); put it on the PATH, or set `program`")
    return {stage: schema["properties"]["steps"]["items"]["properties"][stage]["properties"] for stage in STAGES}


DECLARED = declared_options()
MODEL_OPTIONS = sorted(DECLARED["fit"].keys() - DECLARED["import"].keys())
MODEL_STAGES = ["fit", "score", "test"]

# Options that stages must agree on: their names, the stages that may set them, and the stages that then get them.
SHARED = [
    (["sex", "autosomes", "transform"], ["import"], ["filter", *MODEL_STAGES]),
    (["missing-value", "id-column"], ["import", *MODEL_STAGES], MODEL_STAGES),
    (MODEL_OPTIONS, MODEL_STAGES, MODEL_STAGES),
    (["alpha"], ["test"], ["score"]),
]


def own_options(stage):
    return config.get(stage) or {}


def options(stage):
    shared = {
        name: own_options(source)[name]
        for names, sources, takers in SHARED
        if stage in takers
        for source in sources
        for name in names
        if name in own_options(source)
    }
    return {name: value for name, value in (shared | own_options(stage)).items() if value is not None}


def listed(value):
    return value if isinstance(value, list) else [value]


def arguments(stage):
    words = []
    for name, value in options(stage).items():
        if isinstance(value, bool):
            words += [f"--{name}"] if value else []
        else:
            words += [f"--{name}={item}" for item in listed(value)]
    return words


def flags(stage):
    """A function, so that Snakemake does not take braces in a name for wildcards."""
    return lambda wildcards: shlex.join(arguments(stage))


def memory(wildcards, threads, resources):
    """The program's budget is for its heap, and the rest of the job's memory holds the mapped file."""
    per_cpu = resources.get("mem_mb_per_cpu")
    # Slurm's executor asks for memory by the CPU wherever that is set, whatever mem_mb says.
    granted = per_cpu * max(resources.get("cpus_per_task") or threads, 1) if per_cpu else resources.mem_mb
    return f"{int(granted) * 3 // 4}M"


def user_files(wildcards):
    declared = DECLARED[wildcards.stage]
    files = [
        str(file)
        for name, value in options(wildcards.stage).items()
        if declared.get(name, {}).get("format") == "path" and name != "networks" and (name, value) != ("with", "all")
        for file in listed(value)
    ]
    if wildcards.stage == "import":
        beside = [Path(path).with_suffix(suffix) for path in GENOTYPES for suffix in COMPANIONS]
        files += GENOTYPES + [str(path) for path in beside if path.exists()]
    return files


def permutation_shards():
    """A value that is no number is left for the program to refuse."""
    permutations = str(options("test").get("permutations"))
    return min(config["shards"], int(permutations)) if permutations.isdecimal() else 0


def shard_files(folder, count):
    return [f"results/{folder}/{shard}-of-{count}.parquet" for shard in range(1, count + 1)]


def check_options():
    """A misspelt option of the last stage should not wait for the search to end."""
    for stage in STAGES:
        done = subprocess.run([PROGRAM, stage, *arguments(stage), "--help"], capture_output=True, text=True)
        if done.returncode != 0:
            raise WorkflowError(f"In the configuration, under `{stage}`: {done.stderr}")
