spark_version = "3.5"
serializer    = "org.apache.spark.serializer.KryoSerializer"
codec         = "snappy"
isolation     = "process"
data_plane    = "grpc"
plugin_dirs   = []
classpath     = []
start_timeout = "30s"
hang_timeout  = "2m"

compress {
  shuffle   = true
  spill     = false
  broadcast = true
  rdd       = false
}

encryption {
  enabled       = true
  key_size_bits = 256
}

settings = {
  "spark.kryo.unsafe"            = false
  "spark.kryo.classesToRegister" = ["java.util.ArrayList", "java.util.LinkedHashMap"]
}

block "rdd" {
  serializer = "org.apache.spark.serializer.JavaSerializer"
  codec      = "zstd"
  compress   = true
  settings   = { "spark.io.compression.zstd.level" = 9 }
}

limits {
  record_size  = "1g"
  array_length = 1000000
  depth        = 1000
  references   = 1000000
  expansion    = "16m"
  chunk_size   = "1m"
  window       = "16m"
}

plugin "absent" {
  path    = "blockserde-plugin-absent"
  args    = ["--flag"]
  sha256  = "0000000000000000000000000000000000000000000000000000000000000000"
  classes = ["com.example.Absent"]
  env     = ["EXAMPLE_HOME"]
}
