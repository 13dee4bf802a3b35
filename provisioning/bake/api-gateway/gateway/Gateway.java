import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.net.InetSocketAddress;

/** Two secured APIs, /pass-through and /mediation, and /status. One instance a connection. */
final class Gateway extends SimpleChannelInboundHandler<FullHttpRequest> {
    private final Backend backend;
    private final Activity activity;
    private boolean isUser;

    private Gateway(Backend backend, Activity activity) {
        this.backend = backend;
        this.activity = activity;
    }

    public static void main(String[] arguments) {
        if (arguments.length != 2) {
            Http.exit("usage: tb-gateway Gateway ADDRESS:PORT BACK_END_ADDRESS:PORT");
        }
        start(Http.parseAddress(arguments[0]), Http.parseAddress(arguments[1]));
    }

    static InetSocketAddress start(InetSocketAddress address, InetSocketAddress echo) {
        var backend = new Backend(echo);
        var activity = new Activity();
        return Http.listen(address, () -> new Gateway(backend, activity));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        switch (request.uri()) {
            case "/pass-through" -> serve(context, request, false);
            case "/mediation" -> serve(context, request, true);
            case "/status" -> activity.reportWhenIdle(context);
            default -> refuse(context, HttpResponseStatus.NOT_FOUND, "there is no such API");
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (isUser) {
            activity.userLeft();
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        Http.closeAfter(context, cause);
    }

    private void serve(ChannelHandlerContext context, FullHttpRequest request, boolean mediate) {
        String customer = Tokens.subjectOf(request.headers().get(HttpHeaderNames.AUTHORIZATION));
        if (customer == null) {
            refuse(context, HttpResponseStatus.UNAUTHORIZED, "the token is not valid");
            return;
        }
        int delay = request.headers().getInt(Http.DELAY, 0);
        if (!mediate) {
            forward(context, request.content().retain(), delay);
            return;
        }
        String message = Mediation.transform(request.content().toString(UTF_8), customer);
        if (message == null) {
            refuse(context, HttpResponseStatus.BAD_REQUEST, "the message is not an order");
        } else {
            forward(context, ByteBufUtil.writeUtf8(context.alloc(), message), delay);
        }
    }

    private void forward(ChannelHandlerContext context, ByteBuf body, int delay) {
        if (!isUser) {
            isUser = true;
            activity.userCame();
        }
        var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/", body);
        request.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, HttpHeaderValues.APPLICATION_JSON)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes())
                .setInt(Http.DELAY, delay);
        activity.inFlight.increment();
        backend.send(context.channel().eventLoop(), request, response -> {
            activity.inFlight.decrement();
            context.writeAndFlush(response);
        });
    }

    private static void refuse(
            ChannelHandlerContext context, HttpResponseStatus status, String why) {
        context.writeAndFlush(Http.text(status, why));
    }
}
