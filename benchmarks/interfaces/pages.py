"""The pages for members."""

from benchmarks.interfaces.cases import Cases, Work
from benchmarks.interfaces.site import Site


def cases(site: Site) -> Cases:
    def page(path: str, form: dict | None = None) -> Work:
        assert site.member

        def send() -> None:
            address = f"/trust/{path}"
            response = site.client.post(address, form) if form else site.client.get(address)
            assert response.status_code == (302 if form else 200), response.content

        return send

    def appeal_path() -> str:
        return f"appeal/flag/{site.hide_items(site.member)[0]}/"

    return {
        "standing": lambda: page(""),
        "notices": lambda: page("notices/"),
        "how scores are calculated": lambda: page("scores/"),
        "form to appeal a reduced weight": lambda: page("appeal/vote/"),
        "form to appeal a hidden item": lambda: page(appeal_path()),
        "appeal a hidden item": lambda: page(appeal_path(), {"message": "It is my own shop."}),
    }
