#!/bin/sh
# Serve one file. Not on port 80 or 443, which a bare-metal arm may have in use.
set -eu

cd "$TB_SCRATCH"
mkdir -p site
yes twinbench | head -c "$TB_OBJECT_SIZE" >site/object

ssl='' certificate=''
if [ "$TB_TLS" -eq 1 ]; then
    # Where handshakes are the work, RSA gives the server more of it than the driver, and ECDSA
    # would not. Where they only begin a trial, ECDSA gets them over sooner.
    set -- rsa:2048
    [ "$TB_KEEP_ALIVE" -eq 0 ] || set -- ec -pkeyopt ec_paramgen_curve:P-256
    openssl req -x509 -newkey "$@" -noenc -subj /CN=twinbench -keyout key.pem -out certificate.pem
    ssl=ssl certificate="ssl_certificate certificate.pem; ssl_certificate_key key.pem;"
fi

cat >nginx.conf <<CONF
daemon off;
user root;
pid nginx.pid;
worker_processes $(nproc);
worker_rlimit_nofile 4096;
events { worker_connections 4000; }
http {
    access_log off;
    sendfile on;
    tcp_nopush on;
    # Only the client ends a connection that is kept alive.
    keepalive_timeout 1d;
    keepalive_time 1d;
    keepalive_requests 1000000000;

    $certificate
    ssl_protocols TLSv1.3;
    ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
    ssl_session_tickets off;

    server {
        # Without reuseport, the first worker to wake takes most of the connections.
        listen $TB_ARM_ADDRESS:8280 $ssl reuseport backlog=4096;
        root site;
    }
}
CONF
exec nginx -p "$TB_SCRATCH" -c nginx.conf -e stderr
