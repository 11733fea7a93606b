"""The pipelines of docs/ci.md: their YAML is read, and their kontrak steps are run in the order of their jobs."""

import json
import os
import re
from textwrap import indent

from support import KONTRAK, ROOT, Response, each

GITHUB, GITLAB = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
TOKEN = "tk_3Vb8Nc5Qa1Ye"
CONTRACT = """
auth: {bearer: "${env.API_TOKEN}"}
checks:
""" + "".join(f"  - {{id: own.{name}, steps: [{{send: {{path: /{name}}}, expect: {{status: 200}}}}]}}\n" for name in "abcdef")


def parsed(bench, text):
    """kontrak reads the YAML, and sends it as JSON."""
    server = bench.serve()
    top = "x-pipeline: &pipeline\n" + indent(text.replace("${", "$${"), "  ")
    bench.scenario(server.url, "- {send: {path: /, json: *pipeline}, expect: {status: 200}}", top=top).exits(0)
    return server.requests[0].json()


def github_jobs(bench):
    """Each job's variables, and its scripts."""
    jobs = parsed(bench, GITHUB)["jobs"]
    assert "shards" in jobs["last-shard"]["needs"] and "last-shard" in jobs["verdict"]["needs"]
    scripts = {name: [step.get("run", "") for step in job["steps"]] for name, job in jobs.items()}
    always = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
    return [
        *(({**always, "SHARD": str(shard)}, scripts["shards"]) for shard in jobs["shards"]["strategy"]["matrix"]["shard"]),
        ({**always, "SHARD": str(jobs["last-shard"]["env"]["SHARD"])}, scripts["last-shard"]),
        (always, scripts["verdict"]),
    ]


def gitlab_jobs(bench):
    jobs = parsed(bench, GITLAB)
    assert [jobs[stage]["stage"] for stage in jobs["stages"]] == ["build", "shards", "last-shard", "verdict"]
    return [
        *(({"SHARD": shard}, jobs["shards"]["script"]) for shard in jobs["shards"]["parallel"]["matrix"][0]["SHARD"]),
        (jobs["last-shard"]["variables"], jobs["last-shard"]["script"]),
        ({}, jobs["verdict"]["script"]),
    ]


def run_job(bench, job, url):
    """Runs the steps that neither build nor install, and gives their outcomes."""
    variables, scripts = job
    env = {"PATH": f"{KONTRAK.parent}:{os.environ['PATH']}", "STAGING_URL": url, "API_TOKEN": TOKEN, **variables}
    return [bench.start("sh", "-ec", script, env=env).finish() for script in scripts
            if re.search("^(kontrak|cat) ", script, re.MULTILINE)]


@each({"github": github_jobs, "gitlab": gitlab_jobs})
def test_pipeline_gates(bench, jobs_of):
    *shards, merge = jobs_of(bench)
    broken = set()
    server = bench.serve(lambda request: Response(500 if request.target in broken else 200))
    bench.write("api.yaml", f"kontrak: 1\n{CONTRACT}")

    for job in shards:
        run_job(bench, job, server.url)
    assert {f"/{name}" for name in "abcdef"} <= set(server.targets())
    assert any(request.headers["Authorization"] == f"Bearer {TOKEN}" for request in server.requests)
    assert {step.status for step in run_job(bench, merge, server.url)} == {0}
    assert "own.f" in bench.read("audit.xml") and "own.f" in bench.read("audit.html")

    (bench.folder / "shard-3.json").unlink()
    run_job(bench, merge, server.url)[0].exits(3)
    assert json.loads(bench.read("audit.json"))["missing_shards"] == [3]

    broken.add("/c")
    outputs = [step.stdout for job in shards for step in run_job(bench, job, server.url)]
    outputs.append(run_job(bench, merge, server.url)[0].exits(1).stdout)
    if jobs_of is github_jobs:
        assert "".join(outputs).count("title=FAIL own.c::") == 1 and "FAIL `own.c`" in bench.read("summary.md")


def test_pipelines_install_what_the_build_needs(bench):
    makefile = (ROOT / "Makefile").read_text().replace("\\\n", "")
    packages = re.findall(r"([\w-]+):\S", re.search("BUILD_PACKAGES := (.*)", makefile)[1])
    assert "libyaml-dev" in packages
    assert [package for package in packages for text in (GITHUB, GITLAB) if package not in text.split()] == []
