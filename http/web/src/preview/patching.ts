// Wrapping the browser's own methods, constructors and properties. Proxies keep their names,
// statics and prototypes, so that `instanceof` and subclasses work as before.

/** Change a method's arguments before each call. */
export function beforeCall<T extends object>(
  holder: T,
  name: keyof T,
  change: (parameters: unknown[], self: T) => void,
) {
  const method = holder[name];
  if (typeof method !== "function") return;
  holder[name] = new Proxy(method, {
    apply(target, self, parameters) {
      change(parameters, self);
      return Reflect.apply(target, self, parameters);
    },
  });
}

/** Change a constructor's arguments before each call, and then see what it made. */
export function beforeNew<T extends new (...parameters: never[]) => object>(
  original: T,
  change: (parameters: unknown[]) => void,
  made: (instance: InstanceType<T>) => void = () => {},
): T {
  const wrapped = new Proxy(original, {
    construct(target, parameters, newTarget) {
      change(parameters);
      const instance = Reflect.construct(target, parameters, newTarget);
      made(instance);
      return instance;
    },
  });
  original.prototype.constructor = wrapped;
  return wrapped;
}

interface Accessors<T> {
  get?: (value: string, self: T) => string;
  set?: (value: unknown, self: T, set: (value: unknown) => void) => void;
}

/** Change what a property gives, what it takes, or both. */
export function aroundProperty<T extends object>(holder: T, name: string, around: Accessors<T>) {
  const { get, set, ...rest } = Object.getOwnPropertyDescriptor(holder, name) ?? {};
  if (!get) return;
  const { get: read, set: write } = around;
  Object.defineProperty(holder, name, {
    ...rest,
    get: read
      ? function (this: T) {
          return read(get.call(this), this);
        }
      : get,
    set:
      write && set
        ? function (this: T, value: unknown) {
            write(value, this, (changed) => set.call(this, changed));
          }
        : set,
  });
}
