import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

/** Runs both services and each kind of request once: a self-test that also loads every class. */
final class Rehearsal {
    private static final String ORDER = "{\"items\":[{\"quantity\":2},{\"quantity\":3}]}";
    private static final int PATIENCE_MS = 120_000;

    private Rehearsal() {}

    public static void main(String[] arguments) {
        var anyPort = Http.parseAddress("127.0.0.1:0");
        var gateway = Gateway.start(anyPort, Http.listen(anyPort, Echo::new));
        String mediated = "{\"customer\":\"shopper\",\"total\":5,\"order\":" + ORDER + "}";

        expect(gateway, "/pass-through", Tokens.valid(), ORDER, ORDER);
        expect(gateway, "/mediation", Tokens.valid(), ORDER, mediated);
        expect(gateway, "/mediation", Tokens.valid(), "[]", "400 Bad Request");
        expect(gateway, "/pass-through", Tokens.forged(), ORDER, "401 Unauthorized");
        expect(gateway, "/mediation", Tokens.forged(), ORDER, "401 Unauthorized");
        expect(gateway, "/status", "", "", "served=2");
        System.out.println("The gateway works on Java " + Runtime.version());
        System.exit(0);
    }

    private static void expect(
            InetSocketAddress gateway, String path, String token, String body, String wanted) {
        String request = "POST " + path + " HTTP/1.1\r\nAuthorization: " + token + "\r\n"
                + Http.DELAY + ": 1\r\nContent-Length: " + body.length() + "\r\n\r\n" + body;
        var reply = new StringBuilder();
        try (var socket = new Socket(gateway.getAddress(), gateway.getPort())) {
            socket.setSoTimeout(PATIENCE_MS);
            socket.getOutputStream().write(request.getBytes(UTF_8));
            while (reply.indexOf(wanted) < 0) {
                int next = socket.getInputStream().read();
                if (next < 0) {
                    throw new IOException("the connection closed");
                }
                reply.append((char) next);
            }
        } catch (IOException error) {
            Http.exit(reply + "\n" + path + " did not answer '" + wanted + "': " + error);
        }
    }
}
