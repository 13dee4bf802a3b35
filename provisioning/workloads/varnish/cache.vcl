# URLs are /SIZE/hit/N and /SIZE/miss/N. The image's build compiles this too, so a change to the
# shipped file rebuilds the image.
vcl 4.1;

backend origin { .host = "ORIGIN"; .port = "8181"; }

sub vcl_recv {
    if (req.url == "/ready") {
        return (synth(200));
    }
}

sub vcl_hash {
    # Not the Host header, whose port differs through hitch.
    hash_data(req.url);
    return (lookup);
}

sub vcl_backend_response {
    # Checked here, once for each object: reading every body in wrk would slow the driver down.
    if (beresp.status != 200 ||
        beresp.http.Content-Length != regsub(bereq.url, "^/([0-9]+)/.*", "\1")) {
        return (abandon);
    }
    set beresp.grace = 0s;
    if (bereq.url ~ "/hit/") {
        set beresp.ttl = 1y;
    } else {
        # Stored like any object, and gone before it can fill the cache or evict a hot one.
        set beresp.ttl = 1ms;
    }
    return (deliver);
}
