# The manual as a web site. scripts/docs builds it.
site_name: Assay
site_description: HPC benchmarks for performance studies and cluster acceptance
site_dir: build/site
# With links to .html files, the pages also open from a folder. Only the search needs a web server.
use_directory_urls: false
hooks: [scripts/lib/mkdocs_hook.py]

theme:
  name: material
  # The site loads nothing from other hosts.
  font: false
  features: [navigation.sections, navigation.footer, toc.integrate]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: index.md
  - Tutorials:
      - Your first run: tutorials/first-run.md
      - A scaling study: tutorials/scaling-study.md
      - Comparing your own program: tutorials/own-program.md
      - A cluster with a bad node: tutorials/bad-node.md
  - How-to guides:
      - how-to/good-score.md
      - how-to/cluster.md
      - how-to/first-job.md
      - how-to/troubleshooting.md
  - Reference:
      - running.md
      - Benchmarks:
          - hpcg.md
          - hpl.md
          - hpl-mxp.md
          - stream.md
          - burn.md
          - memtest.md
          - links.md
      - opencl.md
      - clusters.md
      - studies.md
      - schedulers.md
      - tune.md
      - programs.md
      - datasets.md
      - reports.md
      - publishing.md
      - hardware.md
      - acceptance.md
      - check-rules.md
      - health.md
      - submission.md
      - migrating.md
      - telemetry.md
      - record.md
      - performance.md
      - predictions.md
      - limits.md
      - building.md
      - architecture.md
      - glossary.md
      - Changelog: repository/CHANGELOG.md
