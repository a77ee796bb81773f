from django.apps import apps


def every_row(alias="default"):
    """Of every installed app, as the ORM reads it."""
    models = apps.get_models(include_auto_created=True)
    return {
        model._meta.label: list(model._base_manager.using(alias).order_by("pk").values()) for model in models
    }
