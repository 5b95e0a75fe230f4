import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.concurrent.Executors;
import org.apache.jena.query.*;
import org.apache.jena.tdb.TDB;
import org.apache.jena.tdb.TDBFactory;
import org.apache.jena.update.UpdateAction;

/** An empty Jena dataset as a SPARQL endpoint, since Debian has no Fuseki. Arguments: PORT memory|union. */
public class JenaEndpoint {
  private final Dataset dataset;

  JenaEndpoint(boolean union) {
    dataset = union ? TDBFactory.createDataset() : DatasetFactory.createTxnMem();
    dataset.getContext().set(TDB.symUnionDefaultGraph, union);
  }

  public static void main(String[] arguments) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    JenaEndpoint endpoint = new JenaEndpoint(arguments[1].equals("union"));
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
    server.createContext("/", endpoint::handle);
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
  }

  private void handle(HttpExchange exchange) throws IOException {
    String[] field = new String(exchange.getRequestBody().readAllBytes(), UTF_8).split("=", 2);
    String text = URLDecoder.decode(field[1], UTF_8);
    byte[] answer;
    int status = 200;
    try {
      answer = field[0].equals("update") ? update(text) : dataset.calculateRead(() -> query(text));
    } catch (RuntimeException failure) {
      status = failure instanceof QueryParseException ? 400 : 500;
      answer = failure.toString().getBytes(UTF_8);
    }
    exchange.sendResponseHeaders(status, answer.length);
    exchange.getResponseBody().write(answer);
    exchange.close();
  }

  private byte[] update(String text) {
    dataset.executeWrite(() -> UpdateAction.parseExecute(text, dataset));
    return "done".getBytes(UTF_8);
  }

  private byte[] query(String text) {
    ByteArrayOutputStream json = new ByteArrayOutputStream();
    try (QueryExecution execution = QueryExecutionFactory.create(text, dataset)) {
      if (execution.getQuery().isAskType()) {
        ResultSetFormatter.outputAsJSON(json, execution.execAsk());
      } else {
        ResultSetFormatter.outputAsJSON(json, execution.execSelect());
      }
    }
    return json.toByteArray();
  }
}
