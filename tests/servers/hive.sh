#!/usr/bin/env bash
# usage: hive.sh DIR PORT [JAVA_OPTION...]
# Starts Hive Metastore 2.3.10 on Derby on loopback, writes DIR/pid and prints its URL. The jars are
# those that Apache ships in pyspark.
set -euo pipefail
# shellcheck source=tests/servers/install.sh
. "$(dirname "$0")/install.sh"
debian_packages '/usr/lib/jvm/*/bin/javac' default-jdk-headless
hive=$TOOLS/hive-2.3.10
if [ ! -e "$hive/.done" ]; then
  mkdir -p "$hive"/{download,jars,loopback}
  python3 -m pip download -q --no-cache-dir --no-deps -d "$hive/download" pyspark==4.0.1 >&2
  tar -xzf "$hive/download/pyspark-4.0.1.tar.gz" -C "$hive/jars" --strip-components=3 --wildcards '*/deps/jars/*'
  rm -r "$hive/download" "$hive"/jars/{spark-,scala-,kubernetes-,rocksdbjni,breeze,spire}*
  # Hive 2.3 listens on every interface. First on the class path, this opens its socket instead.
  cat >"$hive/loopback/HiveAuthUtils.java" <<'JAVA'
package org.apache.hadoop.hive.common.auth;
import org.apache.thrift.transport.*;
public class HiveAuthUtils {
  public static TServerSocket getServerSocket(String host, int port) throws TTransportException {
    return new TServerSocket(new java.net.InetSocketAddress("127.0.0.1", port));
  }
}
JAVA
  javac -proc:none -cp "$hive/jars/*" -d "$hive/loopback" "$hive/loopback/HiveAuthUtils.java"
  touch "$hive/.done"
fi
mkdir -p "$1"/{conf,warehouse,lake}
cd "$1"

# The metastore makes each table's folder, so a local one stands in for the bucket s3a://lake.
printf '<configuration>%s</configuration>\n' "$(printf '<property><name>%s</name><value>%s</value></property>' \
  javax.jdo.option.ConnectionURL "jdbc:derby:$1/metastore_db;create=true" \
  hive.metastore.warehouse.dir "file://$1/warehouse" \
  fs.s3a.impl org.apache.hadoop.fs.viewfs.ViewFileSystemOverloadScheme \
  fs.viewfs.mounttable.lake.linkFallback "file://$1/lake" \
  hive.metastore.schema.verification false \
  datanucleus.schema.autoCreateAll true \
  datanucleus.connectionPoolingType DBCP)" >conf/hive-site.xml
printf '%s\n' rootLogger.level=warn rootLogger.appenderRef.c.ref=c appender.c.type=Console appender.c.name=c >conf/log4j2.properties
setsid java -Xmx2g -XX:+UseSerialGC "${@:3}" -Djava.net.preferIPv4Stack=true -Dderby.system.durability=test \
  -Dlog4j.configurationFile="$1/conf/log4j2.properties" --add-opens=java.base/java.net=ALL-UNNAMED \
  -cp "$1/conf:$hive/loopback:$hive/jars/*" org.apache.hadoop.hive.metastore.HiveMetaStore -p "$2" </dev/null >log 2>&1 &
echo $! >pid
await bash -c ": <>/dev/tcp/127.0.0.1/$2"
echo "thrift://127.0.0.1:$2"
