"""testcontainers: a server that the run starts and throws away."""

import _containers
import _model


class Container:
    def __init__(self, *arguments, **options):
        pass

    def __getattr__(self, name):
        if name.startswith(("with_", "waiting_")) or name == "start":
            return lambda *arguments, **options: self
        return _model.unknown("it belongs to a container")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def get_container_host_ip(self, *arguments):
        return _containers.HOST

    def get_exposed_port(self, *arguments):
        return _containers.PORT

    get_service_host = get_container_host_ip
    get_service_port = get_exposed_port

    def get_config(self):
        return {
            "endpoint": f"{_containers.HOST}:{_containers.PORT}",
            "host": _containers.HOST,
            "port": _containers.PORT,
        }


class Compose(Container):
    def __init__(self, *arguments, **options):
        _model.read_unasked("DockerCompose")
