"""nginx in a bench's folder, as one process on loopback."""

from .bench import Bench

CONF = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path tmp;
    proxy_temp_path tmp;
    fastcgi_temp_path tmp;
    uwsgi_temp_path tmp;
    scgi_temp_path tmp;
    SETTINGS
    server {
        listen 127.0.0.1:PORT;
        SERVER
    }
}
"""


def start_nginx(bench: Bench, settings: str, server: str) -> str:
    """Gives its URL. `settings` go into the http block."""
    port = bench.reserve_port()
    bench.write("nginx.conf", CONF.replace("PORT", str(port)).replace("SETTINGS", settings).replace("SERVER", server))
    bench.start("nginx", "-p", bench.folder, "-e", "stderr", "-c", "nginx.conf").wait_for_port(port)
    return f"http://127.0.0.1:{port}"
