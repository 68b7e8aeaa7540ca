export function safely(parse) {
  try {
    return { success: true, data: parse() };
  } catch (error) {
    return { success: false, error };
  }
}
