import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** What the gateway is doing, and has done since it was last asked. */
final class Activity {
    private static final int POLL_MS = 20;

    /** Connections that have had a request forwarded: those still open, and all of them. */
    private final AtomicInteger present = new AtomicInteger();
    private final AtomicInteger served = new AtomicInteger();
    final LongAdder inFlight = new LongAdder();

    void userCame() {
        present.incrementAndGet();
        served.incrementAndGet();
    }

    void userLeft() {
        present.decrementAndGet();
    }

    /** Waits for requests that a trial abandoned, which would otherwise load the next one. */
    void reportWhenIdle(ChannelHandlerContext context) {
        if (present.get() == 0 && inFlight.sum() == 0) {
            String report =
                    "java=" + Runtime.version().feature() + "\nserved=" + served.getAndSet(0);
            context.writeAndFlush(Http.text(HttpResponseStatus.OK, report));
        } else if (context.channel().isActive()) {
            Runnable again = () -> reportWhenIdle(context);
            context.executor().schedule(again, POLL_MS, TimeUnit.MILLISECONDS);
        }
    }
}
