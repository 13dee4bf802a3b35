import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;

/** The mediation step: an order is parsed, totalled and wrapped for the back end. */
final class Mediation {
    private Mediation() {}

    /** Null if the message is not an order. */
    static String transform(String message, String customer) {
        try {
            JsonObject order = JsonParser.parseString(message).getAsJsonObject();
            long total = 0;
            for (JsonElement item : order.getAsJsonArray("items")) {
                total += item.getAsJsonObject().get("quantity").getAsLong();
            }
            var wrapped = new JsonObject();
            wrapped.addProperty("customer", customer);
            wrapped.addProperty("total", total);
            wrapped.add("order", order);
            return wrapped.toString();
        } catch (RuntimeException wrongShape) { // Gson has no one exception for it
            return null;
        }
    }
}
