use cel::{Context, Value};

use super::{ENV, names};
use crate::expression::{Output, Scope};

/// `None` if it fails when it is evaluated.
fn evaluate(source: &str) -> Option<bool> {
    let expression = Scope::default().compile::<bool>(source).unwrap_or_else(|mistake| panic!("{source}: {mistake:?}"));
    bool::from_value(&*Value::resolve_val(&expression.tree, &Context::with_env(ENV.clone())).ok()?)
}

fn assert_all_hold(sources: &str) {
    for source in sources.lines().map(str::trim).filter(|source| !source.is_empty()) {
        assert_eq!(evaluate(source), Some(true), "{source}");
    }
}

#[test]
fn each_function_that_is_suggested_exists() {
    for name in names() {
        assert!(ENV.function(name).is_some(), "{name}");
    }
}

#[test]
fn quantities_are_as_in_kubernetes() {
    assert_all_hold(
        "
        ['1.3G', '1.3Gi', '10000k', '.5', '5.', '+1', '1e3', '1E-3', '1E'].all(text, isQuantity(text))
        !['1,3G', '200K', 'Three', 'Mi', '', '1.2.3', '1 Gi', '--1', '1e', '1e99'].exists(text, isQuantity(text))
        quantity('200M').compareTo(quantity('0.2G')) == 0 && quantity('50M').compareTo(quantity('50Mi')) == -1
        quantity('150Mi').isGreaterThan(quantity('100Mi')) && quantity('50M').isLessThan(quantity('100M'))
        quantity('50k').add(20).sub(quantity('100k')).sub(-50000) == quantity('20')
        quantity('50000000G').isInteger() && !quantity('500m').isInteger() && !quantity('10E').isInteger()
        quantity('1.5Ki').asInteger() == 1536 && quantity('500m').asApproximateFloat() == 0.5
        quantity('-1m').sign() == -1 && sign(quantity('0')) == 0 && quantity('0.1n') == quantity('1n')
        quantity(100) == quantity('100') && quantity(0.5) == quantity('500m') && quantity(2) > quantity('1500m')
        ",
    );
    assert_eq!(evaluate("quantity('500m').asInteger() == 0"), None);
}

#[test]
fn versions_are_as_in_kubernetes() {
    assert_all_hold(
        "
        isSemver('1.0.0') && !isSemver('v1.0.0') && !isSemver('1.0') && !isSemver('v1.0', false)
        semver('v1.31', true) == semver('1.31.0') && semver('01.01.01', true) == semver('1.1.1')
        !isSemver('1.2-rc1', true) && !isSemver('', true) && semver('v1.30.2+rke2r1', true) == semver('1.30.2')
        semver('v1.29.8-eks-a737599', true).isLessThan(semver('1.29.8'))
        semver('1.2.3').major() == 1 && semver('1.2.3').minor() == 2 && semver('1.2.3').patch() == 3
        semver('1.10.0').compareTo(semver('1.9.0')) == 1
        ",
    );
}

#[test]
fn lists_strings_and_networks_have_the_functions_of_kubernetes() {
    assert_all_hold(
        r"
        [1, 2, 3].sum() == 6 && [].sum() == 0 && [0.5, 1.0].sum() == 1.5
        [duration('1m'), duration('1s')].sum() == duration('61s')
        [2, 1, 3].min() == 1 && ['a', 'c', 'b'].max() == 'c' && [1, 1, 2].isSorted() && ![2, 1].isSorted()
        [1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(3) == -1
        [1, 2].first().value() == 1 && [1, 2].last().value() == 2 && ![].first().hasValue()
        [[2], [1, 2]].flatten().distinct().sort() == [1, 2] && sets.contains([1, 2], [2])
        'abc 123 45'.find('[0-9]+') == '123' && 'abc'.find('[0-9]') == '' && 'a1'.matches('^a\\d$')
        '1 2 3'.findAll('[0-9]') == ['1', '2', '3'] && '1 2 3'.findAll('[0-9]', 2) == ['1', '2']
        'a,b'.split(',').join('-').upperAscii() == 'A-B' && '%s has %d'.format(['a', 2]) == 'a has 2'
        cidr('10.0.0.0/8').containsIP('10.1.2.3') && cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16')
        cidr('10.1.0.0/16').overlaps('10.0.0.0/8') && cidr('10.0.0.0/8').overlaps(cidr('10.1.0.0/16'))
        !cidr('10.0.0.0/16').overlaps('10.1.0.0/16') && !cidr('10.0.0.0/8').overlaps('fd00::/8')
        ip('::1').isLoopback() && ip.isCanonical('10.0.0.1')
        timestamp('2026-01-01T23:00:00Z').getHours('+02:00') == 1 && timestamp(0).getHours('UTC') == 0
        ",
    );
    for source in ["[].min() == 0", "['a'].sum() == 'a'", "timestamp(0).getHours('Europe/Berlin') == 1"] {
        assert_eq!(evaluate(source), None, "{source}");
    }
}

#[test]
fn the_macros_of_the_extensions_expand() {
    assert_all_hold(
        "
        cel.bind(x, 2, cel.bind(y, x + 1, x * y)) == 6
        {'a': 1}.?a.optMap(x, x + 1).value() == 2 && !{'a': 1}.?b.optMap(x, x + 1).hasValue()
        {'a': {'b': 1}}.?a.optFlatMap(x, x.?b).orValue(0) == 1
        ['bb', 'a'].sortBy(x, x.size()) == ['a', 'bb']
        [5, 6].all(i, x, x == i + 5) && {'a': 1}.exists(k, v, k == 'a' && v == 1) && [1, 1].existsOne(i, x, i == x)
        [5, 6].transformList(i, x, i > 0, i + x) == [7] && {'a': 1}.transformMap(k, v, v + 1) == {'a': 2}
        {'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}
        ",
    );
}

#[test]
fn an_error_is_ignored_where_the_result_does_not_depend_on_it() {
    assert_all_hold(
        "
        (1 / 0 == 1 || true) && (true || 1 / 0 == 1) && !(1 / 0 == 1 && false) && !(false && 1 / 0 == 1)
        [0, 1].exists(x, 1 / x == 1) && ![0, 2].all(i, x, 1 / x == 1)
        optional.of(1).orValue(1 / 0) == 1 && optional.of(1).or(optional.of(1 / 0)).value() == 1
        optional.none().orValue(1 + 1) == 2
        ",
    );
    assert_eq!(evaluate("1 / 0 == 1 || false"), None);
}

#[test]
fn a_loop_visits_the_keys_of_a_map_in_order() {
    assert_all_hold(
        "
        {'d': 1, 'b': 2, 'e': 3, 'a': 4, 'c': 5}.map(key, key).join() == 'abcde'
        {'d': 1, 'b': 2, 'e': 3, 'a': 4, 'c': 5}.transformList(key, value, value) == [4, 2, 5, 1, 3]
        ",
    );
}
