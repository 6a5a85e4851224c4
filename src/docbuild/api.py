"""The public Python API: one function for each command, with its options and results."""

from docbuild.content.pages import ApiObject
from docbuild.errors import DocbuildError, UsageError
from docbuild.pipeline.adopt import adopt
from docbuild.pipeline.alias import alias
from docbuild.pipeline.delete import delete
from docbuild.pipeline.editing.managed import Managed
from docbuild.pipeline.editing.new_version import PageChanges
from docbuild.pipeline.editing.placement import Placement, VersionResult
from docbuild.pipeline.html import Html, build_html
from docbuild.pipeline.init import init
from docbuild.pipeline.list import list_versions
from docbuild.pipeline.options import BuildOptions, ChangeOptions
from docbuild.pipeline.plan import plan
from docbuild.pipeline.project import open_project
from docbuild.pipeline.prune import prune
from docbuild.pipeline.publication import Publication
from docbuild.pipeline.publish import publish, publish_bundles
from docbuild.pipeline.republish import republish
from docbuild.pipeline.restamp import restamp
from docbuild.pipeline.rollback import rollback
from docbuild.pipeline.workflows import write_workflows
from docbuild.publish.branch import Outcome
from docbuild.records import BuildWarning, Project
from docbuild.review.checks import CheckResult, check
from docbuild.review.diff import Changes, PageChange, diff, diff_published
from docbuild.review.findings import Finding
from docbuild.site.manifest import Entry

__all__ = [
    "ApiObject",
    "BuildOptions",
    "BuildWarning",
    "ChangeOptions",
    "Changes",
    "CheckResult",
    "DocbuildError",
    "Entry",
    "Finding",
    "Html",
    "Managed",
    "Outcome",
    "PageChange",
    "PageChanges",
    "Placement",
    "Project",
    "Publication",
    "UsageError",
    "VersionResult",
    "adopt",
    "alias",
    "build_html",
    "check",
    "delete",
    "diff",
    "diff_published",
    "init",
    "list_versions",
    "open_project",
    "plan",
    "prune",
    "publish",
    "publish_bundles",
    "republish",
    "restamp",
    "rollback",
    "write_workflows",
]
