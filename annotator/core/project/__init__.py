"""A project's folder: its settings, people, backups and server, and what may replace them."""

from annotator.core.project.project import Project, is_project, model_name

__all__ = ["Project", "is_project", "model_name"]
