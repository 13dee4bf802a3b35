import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.TimeUnit;

/** The back end: it returns each request's body after the delay that the request asks for. */
final class Echo extends SimpleChannelInboundHandler<FullHttpRequest> {
    public static void main(String[] arguments) {
        if (arguments.length != 1) {
            Http.exit("usage: tb-gateway Echo ADDRESS:PORT");
        }
        Http.listen(Http.parseAddress(arguments[0]), Echo::new);
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
        int delay = request.headers().getInt(Http.DELAY, 0);
        var response = Http.json(HttpResponseStatus.OK, request.content().retain());
        if (delay > 0) {
            Runnable answer = () -> context.writeAndFlush(response);
            context.executor().schedule(answer, delay, TimeUnit.MILLISECONDS);
        } else {
            context.writeAndFlush(response);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        Http.closeAfter(context, cause);
    }
}
