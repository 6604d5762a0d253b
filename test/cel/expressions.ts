import { compileRule } from '#cel';

export const service = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: 'web-1', namespace: 'default', annotations: { memory: '1536Mi', 'example.com/version': 'v1.2' } },
  spec: {
    externalIPs: ['10.0.0.7'],
    selector: { app: 'web', tier: 'front' },
    ports: [
      { name: 'http', port: 80 },
      { name: 'https', port: 443 },
    ],
  },
};

const lines = (text: string) => text.trim().split(/\n+/);

/** By what kube-apiserver makes of each, in an admission policy over `service`. test/real/cel.test.ts asks it. */
const BY_OUTCOME = {
  true: lines(String.raw`
'Web-1'.matches('^[[:alpha:]]+-1$')
'Grüße'.matches('^\\pL+$')
object.metadata.name.matches('(?i)^WEB')
matches('a.b', r'^a\.b\z')
'a1b22'.find('[0-9]+') == '1' && 'a'.find('b') == ''
'a1b22c333'.findAll('[0-9]+') == ['1', '22', '333'] && 'a1b22c333'.findAll('[0-9]+', 2).size() == 2
'baac'.findAll('a*') == ['', 'aa', '']

has(object.spec.ports[0].name) && !has(object.spec.ports[1].appProtocol)
object.spec.ports.filter(p, p.port > 100).map(p, p.name) == ['https']
object.spec.ports.exists_one(p, p.port == 80)
object.nothing > 1 || true
object.spec.ports[0].port == 80.0 && 1 < 1.5
object.metadata.name != 5 && object.spec != null
type(object.spec.ports[0].port) == int && type(object.metadata.name) == string
{1: 'a', 2: 'b'}.all(k, k > 0) && {'constructor': 1}['constructor'] == 1
-(1 - 3) * 2 - (4 - 1) == 1 && !(true ? false : true)
1e3 == 1000.0 && 0x10 == 16 && 2u + 1u == 3u && size(b'\x00a') == 2 && '''a'b''' == "a'b"

object.spec.ports.all(i, p, i == 0 || p.port == 443)
object.spec.selector.exists(k, v, k == 'tier' && v == 'front')
[1, 1, 2].existsOne(i, v, i == v + 0 && v == 2)
object.spec.ports.transformList(i, p, p.port + i) == [80, 444]
[5, 6, 7].transformList(i, v, i != 1, v) == [5, 7]
{'a': 1, 'b': 2}.transformMap(k, v, v > 1, v * 2) == {'b': 4}
{'a': 'x'}.transformMapEntry(k, v, {v: k}) == {'x': 'a'}
[[1], [2, 3]].all(i, row, row.all(j, v, v == i + j + 1))

object.?spec.?loadBalancerIP.orValue('none') == 'none'
object.metadata.annotations[?'memory'].hasValue() && !object.spec.ports[?5].hasValue()
object.?spec.selector.app == optional.of('web')
optional.of(2).optMap(n, n * 2).value() == 4 && !optional.of(2).optFlatMap(n, optional.none()).hasValue()
!optional.ofNonZeroValue('').hasValue() && optional.none().or(optional.of(1)).value() == 1
[?optional.of(1), ?optional.none(), 3] == [1, 3]
{?'a': optional.of(1), ?'b': optional.none()} == {'a': 1}
[1, 2].first().value() == 1 && [1, 2].last().value() == 2
optional.unwrap([optional.of(1), optional.none()]) == [1]

'a-b-c'.replace('-', '$&') == 'a$&b$&c' && 'a-b-c'.replace('-', '', 1) == 'ab-c' && 'ab'.replace('', '.') == '.a.b.'
'😀ab'.charAt(1) == 'a' && '😀ab'.indexOf('b') == 2 && '😀ab'.substring(1, 2) == 'a'
'abab'.lastIndexOf('ab') == 2 && 'abab'.lastIndexOf('ab', 1) == 0 && 'abab'.indexOf('ab', 1) == 2
'ÄB'.lowerAscii() == 'Äb' && 'äb'.upperAscii() == 'äB' && ' a\n'.trim() == 'a'
'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'a😀'.split('').size() == 2 && ['a', 'b'].join('-') == 'a-b'
'%s has %d, %x and 100%%'.format([object.metadata.name, 2, 255]) == 'web-1 has 2, ff and 100%'
'%.2f %s %s'.format([1.239, ['a'], {'k': 1}]) == '1.24 ["a"] {"k":1}'
strings.quote('a"b\n') == '"a\\"b\\n"'

object.spec.ports.map(p, p.port).sum() == 523 && [0.5, 1.0].sum() == 1.5
[duration('1m'), duration('1s')].sum() == duration('61s')
[1, 2, 2].isSorted() && !['b', 'a'].isSorted()
[3, 1, 2].min() == 1 && ['a', 'c'].max() == 'c'
[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && object.spec.externalIPs.indexOf('x') == -1
sets.contains([1, 2, 3], [3, 1]) && sets.equivalent([1, 1, 2], [2, 1]) && !sets.intersects([1], [2])

quantity(object.metadata.annotations.memory).isGreaterThan(quantity('1Gi'))
quantity('1.5Gi') == quantity('1536Mi') && quantity('500m').compareTo(quantity('0.5')) == 0
quantity('1k').add(24).sub(quantity('1Ki')).asInteger() == 0
quantity('1.5k').isInteger() && !quantity('1000m').isInteger() && !quantity('1.5Gi').isInteger()
quantity('250m').asApproximateFloat() == 0.25 && sign(quantity('-1')) == -1
isQuantity('1e3') && !isQuantity('1GB') && !isQuantity('')

url('https://ann@Example.com:443/a b?x=1&x=2').getHost() == 'Example.com:443'
url('https://[::1]:80/').getHostname() == '::1' && url('https://[::1]:80/').getPort() == '80'
url('/a b/../c%2Fd').getScheme() == '' && url('https://a/b c/').getEscapedPath() == '/b%20c/'
url('https://a?x=1&x=2&y').getQuery() == {'x': ['1', '2'], 'y': ['']}
isURL('mailto:ann@example.com') && !isURL('example.com/a') && !isURL('https://a:b/') && !isURL('https://a b/')

isIP(object.spec.externalIPs[0]) && !isIP('010.0.0.1') && !isIP('::ffff:1.2.3.4') && !isIP('fe80::1%eth0')
ip('::1').family() == 6 && ip('127.0.0.9').isLoopback() && ip('0.0.0.0').isUnspecified()
ip('10.0.0.1').isGlobalUnicast() && !ip('255.255.255.255').isGlobalUnicast()
ip('169.254.0.1').isLinkLocalUnicast() && ip('ff02::1').isLinkLocalMulticast()
ip.isCanonical('2001:db8::1') && !ip.isCanonical('2001:DB8::1') && string(ip('2001:db8:0:0::1')) == '2001:db8::1'
cidr('10.0.0.0/8').containsIP(object.spec.externalIPs[0]) && !cidr('10.0.0.0/8').containsIP(ip('::1'))
cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && !cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8'))
cidr('10.1.2.3/16').masked() == cidr('10.1.0.0/16') && cidr('10.1.2.3/16').ip() == ip('10.1.2.3')
cidr('::/0').prefixLength() == 0 && !isCIDR('10.0.0.0/33') && !isCIDR('10.0.0.0')
['10.0.0.1'].all(ip, isIP(ip) && ip.startsWith('10.'))

semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-rc.2').isLessThan(semver('1.0.0-rc.10'))
semver('1.0.0-rc.1').compareTo(semver('1.0.0')) == -1 && semver('1.0.0+a') == semver('1.0.0+b')
semver(object.metadata.annotations['example.com/version'], true).minor() == 2
semver('3.2.1').major() == 3 && semver('3.2.1').patch() == 1
!isSemver('v1.0.0') && isSemver('v01.0', true) && !isSemver('1.0.0-01')

!format.dns1123Label().validate(object.metadata.name).hasValue()
format.dns1035Label().validate('1a').value()[0].startsWith('a DNS-1035 label')
!format.named('dns1123LabelPrefix').value().validate('web-').hasValue() && !format.named('other').hasValue()
format.uuid().validate('x').hasValue() && format.date().validate('2025-02-30').hasValue()
!format.datetime().validate('2025-03-01T03:00:00Z').hasValue() && !format.byte().validate('YQ==').hasValue()

timestamp('2025-03-01T03:00:00Z') + duration('1h') > timestamp('2025-03-01T03:30:00Z')
string(timestamp('2025-03-01T03:00:00Z')) == '2025-03-01T03:00:00Z' && string(duration('90m')) == '5400s'
int(timestamp('1970-01-01T00:01:00Z')) == 60 && timestamp('2025-03-01T03:00:00Z').getHours('Asia/Tokyo') == 12
`),
  false: lines(String.raw`
object.metadata.name.matches('^\\d')
'a\n'.matches('^a$')
object.spec.ports.all(i, p, p.port == 80)
quantity('1G') == quantity('1Gi')
`),
  error: lines(String.raw`
object.spec.nothing == 1
has(object.spec.ports[5].name)
object.metadata.name.matches('(' + object.kind)
quantity(object.metadata.name).isInteger()
quantity('0.5').asInteger() == 0
url(object.metadata.name).getHost() == ''
ip(object.metadata.name).family() == 4
cidr('10.0.0.0/8').containsIP(object.metadata.name)
semver(object.metadata.name).major() == 1
object.spec.ports.filter(p, false).map(p, 1).min() == 1
object.metadata.name.substring(9) == ''
[1, 2].transformMapEntry(i, v, {'a': v}) == {}
9223372036854775807 + object.spec.ports[0].port > 0
`),
  refused: lines(String.raw`
object.spec.ports.all(p, q > 1)
1 == 'a'
quantity(1).isInteger()
quantity('1') < quantity('2')
ip('::1').prefixLength() == 0
sets.union([1], [2]) == [1, 2]
'a'.shout() == 'A'
has(object)
object.spec.ports.all(1, true)
1 +
`),
};

export const EXPRESSIONS = Object.entries(BY_OUTCOME).flatMap(([outcome, all]) =>
  all.map((text) => [text, outcome] as const),
);

export function outcomeOf(expression: string): string {
  const rule = compileRule(expression);
  if ('error' in rule) return 'refused';
  const { value, error } = rule.evaluate({
    object: service,
    input: null,
    cluster: { get: () => null, list: () => [] },
  });
  return error === undefined ? String(value) : 'error';
}
