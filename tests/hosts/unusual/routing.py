def home(app_label, model_name):
    if app_label in ("tribe_trust", "consuasor_advice"):
        return "trust"
    return "votes" if model_name in ("place", "visit") else "default"


class Router:
    def db_for_read(self, model, **hints):
        return home(model._meta.app_label, model._meta.model_name)

    db_for_write = db_for_read

    def allow_relation(self, first, second, **hints):
        return True

    def allow_migrate(self, db, app_label, model_name=None, **hints):
        return db == home(app_label, model_name)
