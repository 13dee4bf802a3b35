import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.function.Consumer;

/**
 * Connections to the back end. The pool grows to one for each request in flight and keeps them.
 * Each event loop has its own, so a request stays on one thread.
 */
final class Backend {
    private final InetSocketAddress address;
    private final String host;
    private final ThreadLocal<ArrayDeque<Link>> idle = ThreadLocal.withInitial(ArrayDeque::new);

    Backend(InetSocketAddress address) {
        this.address = address;
        host = address.getHostString() + ":" + address.getPort();
    }

    /** Call on the loop. The receiver gets exactly one response: 502 if the back end fails. */
    void send(EventLoop loop, FullHttpRequest request, Consumer<FullHttpResponse> receiver) {
        request.headers().set(HttpHeaderNames.HOST, host);
        Link pooled = idle.get().pollLast();
        if (pooled != null) {
            pooled.send(request, receiver);
            return;
        }
        var link = new Link();
        ChannelFutureListener whenConnected = connecting -> {
            if (connecting.isSuccess()) {
                link.send(request, receiver);
            } else {
                request.release();
                receiver.accept(failure(connecting.cause().toString()));
            }
        };
        var bootstrap = new Bootstrap().group(loop).channel(NioSocketChannel.class);
        bootstrap.handler(new ChannelInitializer<Channel>() {
            @Override
            protected void initChannel(Channel channel) {
                link.channel = channel;
                channel.pipeline().addLast(
                        new HttpClientCodec(), new HttpObjectAggregator(Http.LARGEST_BODY), link);
            }
        });
        bootstrap.connect(address).addListener(whenConnected);
    }

    private static FullHttpResponse failure(String cause) {
        return Http.text(HttpResponseStatus.BAD_GATEWAY, "the back end failed: " + cause);
    }

    private final class Link extends SimpleChannelInboundHandler<FullHttpResponse> {
        private Channel channel;
        private Consumer<FullHttpResponse> waiting;

        void send(FullHttpRequest request, Consumer<FullHttpResponse> receiver) {
            waiting = receiver;
            channel.writeAndFlush(request).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            if (waiting != null) {
                idle.get().addLast(this);
                answer(Http.json(response.status(), response.content().retain()));
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            idle.get().remove(this);
            if (waiting != null) {
                answer(failure("it closed the connection"));
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            Http.closeAfter(context, cause);
        }

        private void answer(FullHttpResponse response) {
            var receiver = waiting;
            waiting = null;
            receiver.accept(response);
        }
    }
}
