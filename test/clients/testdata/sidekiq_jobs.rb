# A job for Sidekiq. As a program, it enqueues as many as the argument says, and waits for them.
require "sidekiq"
require "sidekiq/api"
require "sidekiq/scheduled"

class Record
  include Sidekiq::Worker

  def perform(number)
    Sidekiq.redis { |redis| redis.rpush("sidekiq:done", number) }
  end
end

Sidekiq.configure_server do |config|
  config.on(:startup) { $stdout.syswrite("ready\n") }
end

if $PROGRAM_NAME == __FILE__
  jobs = Integer(ARGV[0])
  Record.perform_in(0.1, 0)
  (1...jobs).each { |number| Record.perform_async(number) }
  until Sidekiq.redis { |redis| redis.llen("sidekiq:done") } >= jobs && Sidekiq::ProcessSet.new.size == 2
    Sidekiq::Scheduled::Enq.new.enqueue_jobs # as a worker would, but only after ten seconds
    sleep 0.05
  end
  stats = Sidekiq::Stats.new
  raise "jobs are left: #{stats.inspect}" unless (stats.enqueued + stats.scheduled_size + stats.retry_size).zero?
end
