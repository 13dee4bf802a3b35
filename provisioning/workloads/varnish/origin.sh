#!/bin/sh
# nginx answers every URL with the same object.
set -eu

cd "$TB_SCRATCH"
yes twinbench | head -c "$TB_OBJECT_SIZE" >object

cat >nginx.conf <<CONF
daemon off;
user root;
pid nginx.pid;
worker_processes auto;
events { worker_connections 1000; }
http {
    access_log off;
    sendfile on;
    tcp_nopush on;
    open_file_cache max=1;
    # A paused arm would not notice that its connections were closed.
    keepalive_timeout 1d;
    keepalive_time 1d;
    keepalive_requests 1000000000;
    server {
        listen 8181 backlog=1024;
        root "$TB_SCRATCH";
        location / { try_files /object =404; }
    }
}
CONF
exec nginx -p "$TB_SCRATCH" -c nginx.conf -e stderr
