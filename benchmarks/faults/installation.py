"""The real processes of either deployment, restarted as `up` restarts them, and the ways to break them."""

import shutil
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

import psutil
import redis

from annotator.cli.launcher.processes import Supervisor
from annotator.cli.launcher.stack import Stack, answers
from annotator.settings import Settings
from annotator.workspace import Workspace
from benchmarks.faults.proxy import Proxy
from benchmarks.rig import servers


@dataclass
class Installation:
    workspace: Workspace
    url: str
    proxy: Proxy
    supervisors: dict[str, Supervisor]
    """By the name of the process."""

    def kill(self, name):
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.supervisors[name].process_of(name).pid)
            for process in [*parent.children(recursive=True), parent]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def tamper_with_broker(self, repeat, seconds=3):
        """Drop or repeat the messages that wait, and return their number."""
        time.sleep(seconds)
        settings, count = self.workspace.settings, 0
        if not settings.broker_url:
            for path in list((settings.home / "broker/messages").glob("*.msg")):
                with suppress(FileNotFoundError):
                    if repeat:
                        shutil.copy(path, path.with_name("copy")).replace(path.with_name(f"9{path.name}"))
                    else:
                        path.unlink()
                    count += 1
            return count
        with suppress(redis.ConnectionError), redis.from_url(settings.broker_url) as broker:
            for queue in ("fast", "heavy"):
                if waiting := broker.lrange(queue, 0, -1):
                    broker.rpush(queue, *waiting) if repeat else broker.delete(queue)
                    count += len(waiting)
        return count


@contextmanager
def installation(folder, backbone, team):
    """A team has PostgreSQL, Redis, and two workers of each kind."""
    home, port, logs = folder / "home", servers.free_port(), folder / "logs"
    home.mkdir()
    with ExitStack() as stack:
        here, supervisors = {"home": home, "backbone": backbone}, {}
        if team:
            backing, settings = stack.enter_context(servers.team_servers(logs))
            here, supervisors = here | settings, dict.fromkeys(["PostgreSQL", "Redis"], backing)
        supervisors["Label Studio"] = ours = stack.enter_context(servers.supervising(logs))
        here |= servers.start_label_studio(ours, home)
        proxy = stack.enter_context(Proxy(here["label_studio_url"]))
        stack.callback(proxy.shutdown)
        here |= {"label_studio_public_url": here["label_studio_url"], "label_studio_url": proxy.url}
        workspace = Workspace(Settings(**here))
        stack.callback(workspace.engine.dispose)
        services = Stack(workspace.settings, "127.0.0.1", port, "").services()
        services += [replace(s, name=f"{s.name} 2") for s in services if team and s.name.endswith("worker")]
        for service in services:
            ours.start(replace(service, environment=service.environment | servers.environment(here)))
            supervisors[service.name] = ours
        ours.wait_until(lambda: answers(f"http://127.0.0.1:{port}"))
        for supervisor in {id(found): found for found in supervisors.values()}.values():
            threading.Thread(target=list, args=(supervisor.keep_running(list),), daemon=True).start()
        yield Installation(workspace, f"http://127.0.0.1:{port}", proxy, supervisors)
