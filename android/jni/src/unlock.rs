//! Enrolment and the lock. Templates cross only as sealed bytes.

use std::{
    ffi::{CStr, c_char},
    io,
};

use facerec::{Engine, Enrollment, Features, Key, Liveness, Lock, Pick, Settings, Step, Template};
use jni::{
    JNIEnv, JavaVM,
    objects::{GlobalRef, JByteArray, JClass, JDoubleArray, JIntArray, JObject, JString},
    sys::{jboolean, jdouble, jint, jlong},
};
use zeroize::Zeroizing;

use crate::{
    boundary::{Result, borrow, far, free, guard, invalid, new_handle, optional_bytes, text},
    frame::with_frame,
};

/// A lock, with what opens and seals its templates. So the key need not stay on the Java heap.
struct KeyedLock {
    lock: Lock,
    engine: Engine,
    key: Key,
}

unsafe extern "C" {
    safe fn facerec_hint_text(hint: u32) -> *const c_char;
}

fn choose<T: Copy>(choices: &[T], ordinal: jint) -> Result<T> {
    choices.get(ordinal as usize).copied().ok_or_else(|| invalid("the choice is not known"))
}

/// Fills `out` as `StepFields` reads it, and returns who was accepted, or null.
fn put_step<'a>(env: &JNIEnv<'a>, step: Step, out: &JDoubleArray) -> Result<JString<'a>> {
    let bounds = step.bounds.unwrap_or_default();
    let fields = [
        (step.outcome as u32).into(),
        (step.reason as u32).into(),
        (step.hint as u32).into(),
        step.progress.into(),
        step.attempts_left.into(),
        step.retry_after_ms as f64,
        bounds.x.into(),
        bounds.y.into(),
        bounds.width.into(),
        bounds.height.into(),
    ];
    env.set_double_array_region(out, 0, &fields)?;
    Ok(step.name.map(|name| env.new_string(name)).transpose()?.unwrap_or_default())
}

/// Calls `RecordSaver.save`, which returns null or the cause of its failure.
fn save_record(vm: &JavaVM, saver: &GlobalRef, record: &[u8]) -> jni::errors::Result<Option<String>> {
    vm.get_env()?.with_local_frame(4, |env| {
        let record = env.byte_array_from_slice(record)?;
        let cause = env.call_method(saver, "save", "([B)Ljava/lang/String;", &[(&record).into()])?.l()?;
        (!cause.is_null()).then(|| env.get_string(&cause.into()).map(String::from)).transpose()
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_facerec_Native_hintText<'a>(
    env: JNIEnv<'a>,
    _: JClass,
    hint: jint,
) -> JString<'a> {
    // SAFETY: it returns a static string for any number.
    let text = unsafe { CStr::from_ptr(facerec_hint_text(hint as u32)) };
    guard(env, |env| Ok(env.new_string(text.to_string_lossy())?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_facerec_Native_keyGenerate<'a>(env: JNIEnv<'a>, _: JClass) -> JByteArray<'a> {
    guard(env, |env| Ok(env.byte_array_from_slice(Key::generate()?.as_bytes())?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_enrollmentNew(
    env: JNIEnv,
    _: JClass,
    lock: jlong,
) -> jlong {
    // SAFETY: the rule for handles.
    guard(env, |_| Ok(new_handle(Enrollment::new(&unsafe { borrow::<KeyedLock>(lock) }.engine))))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_enrollmentFree(env: JNIEnv, _: JClass, enrollment: jlong) {
    // SAFETY: the rule for handles.
    unsafe { free::<Enrollment>(env, enrollment) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_enrollmentAddFrame(
    env: JNIEnv,
    _: JClass,
    enrollment: jlong,
    pixels: JObject,
    layout: JIntArray,
    out: JDoubleArray,
) {
    guard(env, |env| {
        // SAFETY: the rules for handles and frames.
        let added = unsafe {
            with_frame(env, pixels, &layout, |frame| borrow::<Enrollment>(enrollment).add_frame(frame))
        }?;
        let mut step = Step::default();
        (step.hint, step.progress, step.bounds) = (added.hint, added.progress, added.bounds);
        put_step(env, step, &out).map(drop)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_enrollmentAddPhoto(
    env: JNIEnv,
    _: JClass,
    enrollment: jlong,
    pixels: JObject,
    layout: JIntArray,
) {
    // SAFETY: the rules for handles and frames.
    guard(env, |env| unsafe {
        with_frame(env, pixels, &layout, |frame| {
            borrow::<Enrollment>(enrollment).add_photo(frame, Pick::Largest)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockNew(
    env: JNIEnv,
    _: JClass,
    engine: jlong,
    key: JByteArray,
    record: JByteArray,
    saver: JObject,
    liveness: jint,
    rate: jdouble,
    timeout_ms: jlong,
    mirrored: jboolean,
    low_power: jboolean,
) -> jlong {
    guard(env, |env| {
        let mut settings = Settings::default();
        settings.liveness = choose(&[Liveness::On, Liveness::Device, Liveness::Off], liveness)?;
        (settings.far, settings.mirrored, settings.low_power) = (far(rate)?, mirrored != 0, low_power != 0);
        if timeout_ms != 0 {
            settings.timeout_ms = timeout_ms as u64;
        }
        // SAFETY: the rule for handles.
        let engine = unsafe { borrow::<Engine>(engine) }.clone();
        let key = Key::from_bytes(&Zeroizing::new(env.convert_byte_array(&key)?))?;
        let (vm, saver) = (env.get_java_vm()?, env.new_global_ref(saver)?);
        let save = move |record: &[u8]| match save_record(&vm, &saver, record).map_err(io::Error::other)? {
            None => Ok(()),
            Some(cause) => Err(io::Error::other(cause)),
        };
        let lock = Lock::new(&engine, settings, key.clone(), optional_bytes(env, &record)?.as_deref(), save)?;
        Ok(new_handle(KeyedLock { lock, engine, key }))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockFree(env: JNIEnv, _: JClass, lock: jlong) {
    // SAFETY: the rule for handles.
    unsafe { free::<KeyedLock>(env, lock) }
}

/// The sealed template of an enrolment, which becomes another look of the sealed template `earlier` if that is given.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockSeal<'a>(
    env: JNIEnv<'a>,
    _: JClass,
    lock: jlong,
    enrollment: jlong,
    name: JByteArray,
    earlier: JByteArray,
) -> JByteArray<'a> {
    guard(env, |env| {
        // SAFETY: the rule for handles.
        let (KeyedLock { engine, key, .. }, enrollment) =
            unsafe { (borrow(lock), borrow::<Enrollment>(enrollment)) };
        let name = text(env, &name)?;
        let mut template = enrollment.finish(&name)?;
        if let Some(earlier) = optional_bytes(env, &earlier)? {
            let look = std::mem::replace(&mut template, Template::open(engine, key, &name, &earlier)?);
            template.add_look(engine, &look)?;
        }
        Ok(env.byte_array_from_slice(&template.seal(key)?)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockNameIn<'a>(
    env: JNIEnv<'a>,
    _: JClass,
    lock: jlong,
    sealed: JByteArray,
) -> JString<'a> {
    guard(env, |env| {
        // SAFETY: the rule for handles.
        let KeyedLock { key, .. } = unsafe { borrow(lock) };
        Ok(env.new_string(Features::open(key, &env.convert_byte_array(&sealed)?)?.name())?)
    })
}

/// Lets a person unlock. It returns the template sealed anew if it was made with another pack, and otherwise null.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockAdd<'a>(
    env: JNIEnv<'a>,
    _: JClass,
    lock: jlong,
    name: JByteArray,
    sealed: JByteArray,
) -> JByteArray<'a> {
    guard(env, |env| {
        // SAFETY: the rule for handles.
        let KeyedLock { lock, engine, key } = unsafe { borrow(lock) };
        let template = Template::open(engine, key, &text(env, &name)?, &env.convert_byte_array(&sealed)?)?;
        lock.add(template.features())?;
        Ok(if template.is_stale() {
            env.byte_array_from_slice(&template.seal(key)?)?
        } else {
            JByteArray::default()
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockRemove(
    env: JNIEnv,
    _: JClass,
    lock: jlong,
    name: JByteArray,
) {
    guard(env, |env| {
        // SAFETY: the rule for handles.
        unsafe { borrow::<KeyedLock>(lock) }.lock.remove(&text(env, &name)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockFeed<'a>(
    env: JNIEnv<'a>,
    _: JClass,
    lock: jlong,
    pixels: JObject,
    layout: JIntArray,
    now_ms: jlong,
    verdict: jint,
    out: JDoubleArray,
) -> JString<'a> {
    guard(env, |env| {
        let is_live = choose(&[None, Some(true), Some(false)], verdict)?;
        // SAFETY: the rules for handles and frames.
        let step = unsafe {
            let KeyedLock { lock, .. } = borrow(lock);
            with_frame(env, pixels, &layout, |frame| lock.feed_with_verdict(frame, now_ms as u64, is_live))
        }?;
        put_step(env, step, &out)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockCancel(
    env: JNIEnv,
    _: JClass,
    lock: jlong,
    now_ms: jlong,
    out: JDoubleArray,
) {
    guard(env, |env| {
        // SAFETY: the rule for handles.
        let step = unsafe { borrow::<KeyedLock>(lock) }.lock.cancel(now_ms as u64)?;
        put_step(env, step, &out).map(drop)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_dev_facerec_Native_lockResetLockout(env: JNIEnv, _: JClass, lock: jlong) {
    // SAFETY: the rule for handles.
    guard(env, |_| Ok(unsafe { borrow::<KeyedLock>(lock) }.lock.reset_lockout()?))
}
