import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Supplier;

/** What the gateway and the echo service share. Nothing times out, because arms get paused. */
final class Http {
    static final AsciiString DELAY = AsciiString.cached("x-delay-ms");
    static final int LARGEST_BODY = 1 << 20;
    /** All users connect at once. Linux allows this many by default. */
    private static final int BACKLOG = 4096;

    private Http() {}

    static InetSocketAddress listen(InetSocketAddress address, Supplier<ChannelHandler> handlers) {
        var workers = new NioEventLoopGroup(Runtime.getRuntime().availableProcessors());
        var bootstrap = new ServerBootstrap()
                .group(new NioEventLoopGroup(1), workers)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_BACKLOG, BACKLOG)
                .childHandler(new ChannelInitializer<Channel>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addLast(
                                new HttpServerCodec(),
                                new HttpObjectAggregator(LARGEST_BODY),
                                handlers.get());
                    }
                });
        var bound = bootstrap.bind(address).awaitUninterruptibly();
        if (!bound.isSuccess()) {
            exit("Cannot listen on " + address + ": " + bound.cause().getMessage());
        }
        return (InetSocketAddress) bound.channel().localAddress();
    }

    static FullHttpResponse json(HttpResponseStatus status, ByteBuf body) {
        return response(status, HttpHeaderValues.APPLICATION_JSON, body);
    }

    static FullHttpResponse text(HttpResponseStatus status, String lines) {
        var body = Unpooled.copiedBuffer(lines + "\n", UTF_8);
        return response(status, HttpHeaderValues.TEXT_PLAIN, body);
    }

    /** Every trial ends with connections cut in mid-request, which is not worth a log line. */
    static void closeAfter(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException)) {
            System.err.println(cause);
        }
        context.close();
    }

    static InetSocketAddress parseAddress(String text) {
        String[] parts = text.split(":");
        if (parts.length != 2 || !parts[1].matches("\\d{1,5}")) {
            exit("'" + text + "' is not an address. Write it like 127.0.0.1:8280.");
        }
        return new InetSocketAddress(parts[0], Integer.parseInt(parts[1]));
    }

    static void exit(String problem) {
        System.err.println(problem);
        System.exit(1);
    }

    private static FullHttpResponse response(
            HttpResponseStatus status, AsciiString type, ByteBuf body) {
        var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, body);
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, type)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.readableBytes());
        return response;
    }
}
