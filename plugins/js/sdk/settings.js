// Each kind of setting gives a JSON Schema for the host to check, and a type for the policy's code.

/**
 * @template T
 * @typedef {{ schema: Record<string, unknown>, read: (json: any) => T, isOptional?: boolean }} Setting
 */

/**
 * @template {Record<string, Setting<unknown>>} S
 * @typedef {{ [Name in keyof S]: ReturnType<S[Name]["read"]> }} Values
 */

/**
 * More JSON Schema keywords, such as `description` or `minimum`. Without a `default`, a setting is required.
 * @template J
 * @typedef {{ default?: J, description?: string, [keyword: string]: unknown }} More
 */

/** By the start of its name, the longest first, as the host reads them. @type {[string, number][]} */
const UNITS = [
  ["mil", 1],
  ["mic", 1e-3],
  ["ms", 1],
  ["mo", 2_630_016e3],
  ["n", 1e-6],
  ["u", 1e-3],
  ["µ", 1e-3],
  ["s", 1e3],
  ["m", 60e3],
  ["h", 3600e3],
  ["d", 86_400e3],
  ["w", 604_800e3],
  ["y", 31_557_600e3],
];

/** @param {string} text */
function milliseconds(text) {
  const unit = (/** @type {string} */ name) => UNITS.find(([start]) => name.startsWith(start))?.[1] ?? NaN;
  const parts = [...text.toLowerCase().matchAll(/([\d.]+)\s*([a-zµ]+)/g)];
  return parts.reduce((sum, [, count, name]) => sum + Number(count) * unit(name), 0);
}

/** @param {Record<string, unknown>} schema @returns {Setting<any>} */
function plain(schema) {
  return { schema, read: (json) => json };
}

export const setting = {
  /** @param {More<boolean>} [more] @returns {Setting<boolean>} */
  boolean: (more) => plain({ type: "boolean", ...more }),

  /** @param {More<number>} [more] @returns {Setting<number>} */
  integer: (more) => plain({ type: "integer", ...more }),

  /** @param {More<number>} [more] @returns {Setting<number>} */
  number: (more) => plain({ type: "number", ...more }),

  /** @param {More<string>} [more] @returns {Setting<string>} */
  string: (more) => plain({ type: "string", ...more }),

  /** @template {string} T @param {T[]} words @param {More<T>} [more] @returns {Setting<T>} */
  oneOf: (words, more) => plain({ enum: words, ...more }),

  /** Written as in `25m`, and read as milliseconds. @param {More<string>} [more] @returns {Setting<number>} */
  duration: (more) => ({ schema: { type: "string", format: "unwedge-duration", ...more }, read: milliseconds }),

  /** @template T @param {Setting<T>} item @returns {Setting<T | undefined>} */
  optional: (item) => ({ ...item, isOptional: true }),

  /** @template T @param {Setting<T>} item @param {More<unknown[]>} [more] @returns {Setting<T[]>} */
  list: (item, more) => ({
    schema: { type: "array", items: item.schema, ...more },
    read: (json) => json.map(item.read),
  }),

  /** Values by any name. @template T @param {Setting<T>} item @param {More<object>} [more] @returns {Setting<Map<string, T>>} */
  map: (item, more) => ({
    schema: { type: "object", additionalProperties: item.schema, ...more },
    read: (json) => new Map(Object.entries(json).map(([name, value]) => [name, item.read(value)])),
  }),

  /**
   * Values by fixed names.
   * @template {Record<string, Setting<unknown>>} S
   * @param {S} fields @param {More<object>} [more] @returns {Setting<Values<S>>}
   */
  object(fields, more) {
    const entries = Object.entries(fields);
    const properties = Object.fromEntries(entries.map(([name, it]) => [name, it.schema]));
    const required = entries.filter(([, it]) => !it.isOptional && !("default" in it.schema)).map(([name]) => name);
    const read = (/** @type {any} */ json) =>
      entries.map(([name, it]) => {
        const value = json[name] ?? it.schema.default;
        return [name, value === undefined ? undefined : it.read(value)];
      });
    return {
      schema: { type: "object", properties, required, additionalProperties: false, ...more },
      read: (json) => Object.fromEntries(read(json)),
    };
  },
};

/** Throw it from `validate` for settings that a schema cannot refuse, such as two that contradict. */
export class SettingError extends Error {
  /** @param {string} setting @param {string} message @param {string} fix */
  constructor(setting, message, fix) {
    super(message);
    this.refusal = { field: `/${setting}`, message, fix };
  }
}
