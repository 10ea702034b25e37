# Reads a key in each role, through the Sentinels in the arguments. redis-rb checks ROLE on the node that it gets.
require "redis"

sentinels = ARGV.map { |addr| addr.split(":").then { |host, port| { host: host, port: port.to_i } } }
%i[master slave].each do |role|
  client = Redis.new(url: "redis://holdfast", sentinels: sentinels, role: role, timeout: 30)
  puts "#{role} #{client.get("greeting")}"
end
