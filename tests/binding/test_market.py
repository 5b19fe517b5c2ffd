from tests.hosts.running import run_host


def test_a_host_with_every_kind_of_binding(request):
    run_host(request, "tests/binding/market", "--no-migrations")
