#!/bin/sh
# varnishd on port 8180, and hitch in front of it on 8143. An idle hitch costs nothing.
set -eu

sed "s/ORIGIN/$TB_DRIVER_ADDRESS/" cache.vcl >"$TB_SCRATCH/cache.vcl"
baked="${PREFIX:-/opt/twinbench}/share/varnish/$TB_DRIVER_ADDRESS"
if cmp -s "$TB_SCRATCH/cache.vcl" "$baked.vcl"; then
    set -- -p "cc_command=cp $baked.so %o"
fi

cd "$TB_SCRATCH"
rm -rf varnish cached-size
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=twinbench \
    -keyout key.pem -out certificate.pem
cat key.pem certificate.pem >hitch.pem

cat >hitch.conf <<CONF
frontend = "[$TB_ARM_ADDRESS]:8143"
backend = "[127.0.0.1]:8186"
pem-file = "$TB_SCRATCH/hitch.pem"
tls-protos = TLSv1.3
ciphersuites = "TLS_AES_128_GCM_SHA256"
write-proxy-v2 = on
workers = $(nproc)
backlog = 1024
user = "nobody"
ocsp-dir = ""
CONF
# Should hitch end, varnishd ends too, so that the failure is seen at once.
(hitch --config=hitch.conf || kill "$$") &

# The manager must not take a paused guest for a hung child, nor hide a crash by restarting it.
# shortlived=0 keeps misses in the same storage as hits.
exec varnishd -F -j none -T none -n "$TB_SCRATCH/varnish" -f "$TB_SCRATCH/cache.vcl" \
    -a "$TB_ARM_ADDRESS:8180" -a 127.0.0.1:8186,PROXY -s malloc,256m \
    -p ping_interval=0 -p auto_restart=off -p cli_timeout=600 -p shortlived=0 \
    -p connect_timeout=60 -p timeout_idle=60 -p vsl_space=8m "$@"
