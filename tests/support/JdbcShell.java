import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.sql.*;
import java.util.*;
import org.apache.calcite.avatica.ColumnMetaData;
import org.apache.calcite.avatica.util.ArrayFactoryImpl;

/** Calls JDBC for jdbc.py: a line of JSON names an object, a method and arguments. */
public class JdbcShell {
  static final ObjectMapper JSON = new ObjectMapper();
  static final List<Object> OBJECTS = new ArrayList<>(List.of(new JdbcShell()));
  static final List<Class<?>> INTERFACES =
      List.of(
          JdbcShell.class, Connection.class, PreparedStatement.class, Statement.class,
          ResultSet.class, ResultSetMetaData.class, DatabaseMetaData.class);

  public Connection connect(String url, Properties properties) throws SQLException {
    return DriverManager.getConnection(url, properties);
  }

  /** The remaining rows, by getObject. */
  public List<List<Object>> rows(ResultSet results) throws SQLException {
    List<List<Object>> rows = new ArrayList<>();
    while (results.next()) {
      List<Object> row = new ArrayList<>();
      for (int i = 1; i <= results.getMetaData().getColumnCount(); i++) {
        row.add(plain(results.getObject(i)));
      }
      rows.add(row);
    }
    return rows;
  }

  static Class<?> interfaceOf(Object object) {
    return INTERFACES.stream().filter(kind -> kind.isInstance(object)).findFirst().orElse(null);
  }

  static Object plain(Object value) throws SQLException {
    if (value instanceof java.util.Date) return value.toString();
    if (value instanceof Array array) return array.getArray();
    if (interfaceOf(value) == null) return value;
    OBJECTS.add(value);
    return Map.of("object", OBJECTS.size() - 1);
  }

  static Object argument(JsonNode given, Class<?> kind) throws Exception {
    if (given.has("object")) return OBJECTS.get(given.get("object").asInt());
    if (kind == Timestamp.class) return Timestamp.valueOf(given.asText());
    if (kind == java.sql.Date.class) return java.sql.Date.valueOf(given.asText());
    if (kind != Array.class) return JSON.treeToValue(given, kind);
    var element = ColumnMetaData.scalar(Types.INTEGER, "INTEGER", ColumnMetaData.Rep.INTEGER);
    List<Object> elements = Arrays.asList(JSON.treeToValue(given, Object[].class));
    return new ArrayFactoryImpl(TimeZone.getDefault()).createArray(element, elements);
  }

  /** Of overloads it takes the one whose first parameter suits. */
  static Object call(Object target, String name, JsonNode given) throws Exception {
    for (Method method : interfaceOf(target).getMethods()) {
      Class<?>[] kinds = method.getParameterTypes();
      if (!method.getName().equals(name) || kinds.length != given.size()) continue;
      if (kinds.length > 0 && given.get(0).isInt() != (kinds[0] == int.class)) continue;
      Object[] arguments = new Object[kinds.length];
      for (int i = 0; i < kinds.length; i++) arguments[i] = argument(given.get(i), kinds[i]);
      return method.invoke(target, arguments);
    }
    throw new NoSuchMethodException(name);
  }

  public static void main(String[] unused) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      JsonNode request = JSON.readTree(line);
      Map<String, Object> reply = new HashMap<>();
      try {
        Object target = OBJECTS.get(request.get(0).asInt());
        reply.put("value", plain(call(target, request.get(1).asText(), request.get(2))));
      } catch (InvocationTargetException failure) {
        var trace = new StringWriter();
        failure.getCause().printStackTrace(new PrintWriter(trace));
        reply.put("error", trace.toString());
      }
      System.out.write(JSON.writeValueAsBytes(reply));
      System.out.println();
    }
  }
}
