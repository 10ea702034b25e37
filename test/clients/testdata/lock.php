<?php
// Counts under Symfony's lock, as often as the argument says.

require 'Symfony/Component/Lock/autoload.php';

use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\RedisStore;

$url = parse_url(getenv('REDIS_URL'));
$redis = new Redis();
$redis->connect($url['host'], $url['port']);
$locks = new LockFactory(new RedisStore($redis));
echo "ready\n";
stream_get_contents(STDIN);

for ($turn = 0; $turn < $argv[1]; $turn++) {
    $lock = $locks->createLock('symfony:lock');
    $lock->acquire(true);
    $count = (int) $redis->get('symfony:count');
    if ($locks->createLock('symfony:lock')->acquireRead()) {
        throw new LogicException('a reader got in beside the writer');
    }
    $lock->refresh();
    $redis->set('symfony:count', $count + 1);
    $lock->release();
}
