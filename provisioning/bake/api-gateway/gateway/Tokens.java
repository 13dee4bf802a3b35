import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** JSON Web Tokens signed with HMAC-SHA256. Each request's is verified afresh. */
final class Tokens {
    private static final String SCHEME = "Bearer ";
    private static final String HEADER = encode("{\"alg\":\"HS256\",\"typ\":\"JWT\"}");
    private static final long YEAR_2100 = 4_102_444_800L;
    /** It guards nothing: the gateway serves only on the private link between two guests. */
    private static final String KEY = "twinbench api-gateway signing key";
    private static final ThreadLocal<Mac> SIGNER = ThreadLocal.withInitial(() -> signer(KEY));

    private Tokens() {}

    /** Writes the tokens that trials present, each as a header line. */
    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 1) {
            Http.exit("usage: tb-gateway Tokens FOLDER");
        }
        write(Path.of(arguments[0], "valid.header"), valid());
        write(Path.of(arguments[0], "forged.header"), forged());
        write(Path.of(arguments[0], "expired.header"), issue(SIGNER.get(), 0));
    }

    static String valid() {
        return issue(SIGNER.get(), YEAR_2100);
    }

    static String forged() {
        return issue(signer("some other key"), YEAR_2100);
    }

    /** Whose token an Authorization header holds, or null unless it is genuine and current. */
    static String subjectOf(String authorization) {
        if (authorization == null || !authorization.startsWith(SCHEME)) {
            return null;
        }
        String[] parts = authorization.substring(SCHEME.length()).split("\\.", -1);
        if (parts.length != 3 || !parts[0].equals(HEADER)) {
            return null;
        }
        String signature = sign(SIGNER.get(), parts[0] + "." + parts[1]);
        if (!MessageDigest.isEqual(signature.getBytes(UTF_8), parts[2].getBytes(UTF_8))) {
            return null;
        }
        String json = new String(Base64.getUrlDecoder().decode(parts[1]), UTF_8);
        JsonObject claims = JsonParser.parseString(json).getAsJsonObject();
        boolean current = claims.get("exp").getAsLong() > Instant.now().getEpochSecond();
        return current ? claims.get("sub").getAsString() : null;
    }

    private static String issue(Mac signer, long expiry) {
        String signed = HEADER + "." + encode("{\"sub\":\"shopper\",\"exp\":" + expiry + "}");
        return SCHEME + signed + "." + sign(signer, signed);
    }

    private static void write(Path file, String authorization) throws IOException {
        Files.writeString(file, "Authorization: " + authorization + "\n");
    }

    private static String sign(Mac signer, String text) {
        return encode(signer.doFinal(text.getBytes(UTF_8)));
    }

    private static String encode(String text) {
        return encode(text.getBytes(UTF_8));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static Mac signer(String key) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key.getBytes(UTF_8), mac.getAlgorithm()));
            return mac;
        } catch (GeneralSecurityException error) {
            throw new IllegalStateException("this JDK has no HMAC-SHA256", error);
        }
    }
}
