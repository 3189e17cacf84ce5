import com.google.gson.Gson;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.TimeUnit;

/** Reads one JSON command a line, makes its gRPC calls, and prints their outcomes. */
public final class GrpcClient {
  private static final int DEADLINE_SECONDS = 50;

  private record Command(String target, int count, String method, Map<String, String> headers) {}

  private static final class TextMarshaller implements MethodDescriptor.Marshaller<String> {
    @Override
    public InputStream stream(String text) {
      return new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public String parse(InputStream stream) {
      return new Scanner(stream, StandardCharsets.UTF_8).next();
    }
  }

  private GrpcClient() {}

  private static String call(Channel channel, Command command) {
    Metadata headers = new Metadata();
    if (command.headers() != null) {
      command.headers().forEach(
          (name, value) -> headers.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), value));
    }
    MethodDescriptor<String, String> method =
        MethodDescriptor.newBuilder(new TextMarshaller(), new TextMarshaller())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName("shop.Checkout/" + (command.method() == null ? "Who" : command.method()))
            .build();
    try {
      return ClientCalls.blockingUnaryCall(
          ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers)),
          method,
          CallOptions.DEFAULT.withDeadlineAfter(DEADLINE_SECONDS, TimeUnit.SECONDS),
          "");
    } catch (StatusRuntimeException failure) {
      System.err.println(failure.getMessage());
      return failure.getStatus().getCode().name();
    }
  }

  /** Runs until standard input ends. */
  public static void main(String[] args) {
    Map<String, Channel> channels = new HashMap<>();
    Gson json = new Gson();
    Scanner input = new Scanner(System.in, StandardCharsets.UTF_8);
    while (input.hasNextLine()) {
      Command command = json.fromJson(input.nextLine(), Command.class);
      Channel channel =
          channels.computeIfAbsent(
              command.target(),
              target -> Grpc.newChannelBuilder(target, InsecureChannelCredentials.create()).build());
      Map<String, Integer> counts = new HashMap<>();
      for (int made = 0; made < command.count(); made++) {
        counts.merge(call(channel, command), 1, Integer::sum);
      }
      System.out.println(json.toJson(counts));
    }
  }
}
