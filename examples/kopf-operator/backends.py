"""Keeps a ConfigMap beside each Ingress that lists the Services it routes to. It knows nothing of Relist."""

import kopf
from kubernetes import client, config


@kopf.on.startup()
def configure(settings, **_):
    config.load_kube_config()
    # The default pauses are of seconds, and would make it look idle from outside.
    settings.networking.error_backoffs = [0.05] * 10


def backend_names(spec):
    paths = [path for rule in spec.get("rules", []) for path in rule.get("http", {}).get("paths", [])]
    backends = [spec.get("defaultBackend", {}), *(path["backend"] for path in paths)]
    return sorted({backend["service"]["name"] for backend in backends if "service" in backend})


@kopf.on.resume("networking.k8s.io", "ingresses", backoff=0.1)
@kopf.on.create("networking.k8s.io", "ingresses", backoff=0.1)
@kopf.on.update("networking.k8s.io", "ingresses", backoff=0.1)
def list_backends(name, namespace, spec, **_):
    listing = {"metadata": {"name": f"{name}-backends"}, "data": {"services": ",".join(backend_names(spec))}}
    kopf.adopt(listing)
    api = client.CoreV1Api()
    try:
        api.patch_namespaced_config_map(listing["metadata"]["name"], namespace, listing)
    except client.ApiException as error:
        if error.status != 404:
            raise
        api.create_namespaced_config_map(namespace, listing)
