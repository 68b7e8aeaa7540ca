from tests.support.interpreting import Vague, interpret


def test_omegaconf_interpolates_after_merging(agrees):
    source = """
        import os
        from omegaconf import OmegaConf
        os.environ["SHELF"] = "top"
        OmegaConf.register_new_resolver("shout", lambda word: word.upper(), replace=True)
        overrides = OmegaConf.from_dotlist(["store.port=2"])
        config = OmegaConf.merge(OmegaConf.load("base.yaml"), {"root": "/tmp"}, overrides)
        result = [config.store.path, config["store"].get("port"), config.store.other, config.get("absent", "fallback")]
        config.store.name = "changed"
        OmegaConf.update(config, "root", "/srv")
        result += [OmegaConf.select(config, "store.path"), OmegaConf.to_container(config.more, resolve=True)]
    """
    base = """
        root: data
        store:
          name: notes
          port: 1
          path: ${root}/${.name}
          other: ${oc.env:NOT_SET_ANYWHERE,${root}/spare}
        more:
          shelves: ["${shout:${oc.env:SHELF}}"]
    """
    expected = ["/tmp/notes", 2, "/tmp/spare", "fallback", "/srv/changed", {"shelves": ["TOP"]}]
    agrees(source, expected, {"base.yaml": base}, heavy="omegaconf")


def test_omegaconf_takes_defaults_from_a_dataclass(agrees):
    source = """
        from dataclasses import dataclass, field
        from omegaconf import OmegaConf

        @dataclass
        class Store:
            path: str = "data"
            port: int = 1

        @dataclass
        class Settings:
            store: Store = field(default_factory=Store)

        result = dict(OmegaConf.merge(OmegaConf.structured(Settings), OmegaConf.create("store: {port: 2}")).store)
    """
    agrees(source, {"path": "data", "port": 2}, heavy="omegaconf")


def test_hydra_composes_groups_and_overrides(agrees):
    source = """
        import os
        from hydra import compose, initialize_config_dir
        from hydra.utils import instantiate
        with initialize_config_dir(config_dir=os.path.abspath("conf"), version_base=None):
            plain, changed = compose("main"), compose("main", ["store=memory", "root=/tmp", "+extra=1"])
        result = [instantiate(plain.store), changed.store.path, changed.extra]
    """
    files = {
        "conf/main.yaml": "defaults: [{store: disk}, _self_]\nroot: data",
        "conf/store/disk.yaml": "_target_: builtins.dict\npath: ${root}/disk",
        "conf/store/memory.yaml": "path: ${root}/memory",
    }
    agrees(source, [{"path": "data/disk"}, "/tmp/memory", 1], files, heavy="hydra")


SETTINGS = """
    [default]
    root = "data"
    path = "@format {this.root}/index"
    server = {host = "live", port = 1}
    [testing]
    root = "/tmp"
    server = {host = "local", dynaconf_merge = true}
"""


def test_dynaconf_layers_environments_variables_and_assignments(agrees):
    source = """
        import os
        from dynaconf import Dynaconf, Validator
        settings = Dynaconf(
            envvar_prefix="SHOP", settings_files=["settings.toml", ".secrets.toml"], environments=True,
            validators=[Validator("shelf", default="top")],
        )
        os.environ["SHOP_SERVER__PORT"] = "2"
        result = [settings.path, settings.server.port, settings["SERVER"]["host"], settings.SHELF, settings("no", 0)]
        testing = settings.from_env("testing")
        result += [testing.path, testing.get("server.host")]
        os.environ["SHOP_ROOT"] = "too late"
        settings.set("server.port", 3)
        result += [settings.root, settings.server.port]
    """
    expected = ["data/index", 2, "live", "top", 0, "/tmp/index", "local", "data", 3]
    agrees(source, expected, {"config/settings.toml": SETTINGS})


def test_dynaconf_is_switched_by_a_variable_or_by_the_suite(agrees):
    source = """
        import os
        from dynaconf import Dynaconf
        first, second = (Dynaconf(settings_files="settings.toml", environments=True) for _ in range(2))
        first.configure(FORCE_ENV_FOR_DYNACONF="testing")
        result = [first.root]
        os.environ["ENV_FOR_DYNACONF"] = "testing"
        result.append(second.root)
    """
    agrees(source, ["/tmp", "/tmp"], {"settings.toml": SETTINGS})


def test_what_dynaconf_computes_with_a_template_is_unknown():
    source = "from dynaconf import Dynaconf\nresult = Dynaconf(settings_files=['a.toml']).path"
    assert interpret(source, {"a.toml": 'path = "@jinja {{ this.root }}"'}).reveal() == Vague("*")
